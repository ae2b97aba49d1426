package outlook

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"gproxy/classify"
	"gproxy/geom"
	"gproxy/planner"
	"gproxy/planner/overhang"
	"gproxy/thermal"
)

func region(zMM, xMM, risk float64, trouble overhang.Trouble) overhang.Region {
	return overhang.Region{
		ZMM: zMM, Kind: classify.Cantilever, Box: geom.NewBox(xMM, 0, xMM+5, 5), Risk: risk, RiskBefore: risk + 10,
		Trouble: trouble, SuitsWaves: trouble == overhang.LongSpan,
	}
}

func factsOf(regions ...overhang.Region) *Facts {
	f := &Facts{Regions: regions, RiskStatus: thermal.Uncalibrated, Changed: len(regions) > 0, SecondsBefore: 600, SecondsAfter: 600}
	for _, r := range regions {
		f.Risk, f.RiskBefore = max(f.Risk, r.Risk), max(f.RiskBefore, r.RiskBefore)
	}
	return f
}

func TestHeadlineNamesTheWorstPlaceWithTheVerdict(t *testing.T) {
	for want, facts := range map[string]*Facts{
		"No overhangs: it will be sent unchanged":  factsOf(),
		"Should print cleanly":                     factsOf(region(2, 0, 34.9, overhang.NoTrouble)),
		"May be rough at Z 2.2 mm":                 factsOf(region(2, 0, 40, overhang.NoTrouble), region(2.2, 1, 50, overhang.NoTrouble)),
		"Will fail at Z 9 mm":                      factsOf(region(2, 0, 40, overhang.NoTrouble), region(9, 0, 80, overhang.Island)),
		"Will fail at Z 4 mm and in 1 other place": factsOf(region(2, 0, 71, overhang.Island), region(4, 50, 90, overhang.Island)),
	} {
		if got := Of(facts).Headline; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAdviceOffersOnlyWhatIsOffAndCouldHelp(t *testing.T) {
	for _, c := range []struct {
		trouble         overhang.Trouble
		waves, supports bool
		want            []string
	}{
		{overhang.LongSpan, false, false, []string{"waves", "supports", ""}},
		{overhang.LongSpan, true, false, []string{"supports", ""}},
		{overhang.LongSpan, true, true, []string{""}},
		{overhang.Island, false, false, []string{"supports", ""}},
	} {
		facts := factsOf(region(2, 0, 80, c.trouble))
		facts.Waves, facts.Supports = c.waves, c.supports
		o := Of(facts)
		var settings []string
		for _, advice := range o.Advice {
			settings = append(settings, advice.Setting)
		}
		if !slices.Equal(settings, c.want) {
			t.Errorf("%+v: got advice on %q", c, settings)
		}
		if text, _ := json.Marshal(o); strings.Contains(string(text), "--") {
			t.Errorf("a flag is named in %s", text)
		}
	}
}

func TestAnObservedJobIsJudgedAsSliced(t *testing.T) {
	facts := factsOf(region(2, 0, 30, overhang.NoTrouble))
	facts.Observed, facts.SlowedMM = true, 100
	if o := Of(facts); o.Headline != "May be rough at Z 2 mm" || !strings.HasPrefix(o.Actions[0], "Changes nothing") {
		t.Errorf("got %q and %q", o.Headline, o.Actions)
	}
}

func TestEveryGateAndObservableIsExplained(t *testing.T) {
	explains := func(terms []Term, key string) {
		if !slices.ContainsFunc(terms, func(term Term) bool { return term.Key == key }) {
			t.Errorf("%s has no line", key)
		}
	}
	for _, name := range planner.GateNames {
		explains(Gates, name)
	}
	for name := range (overhang.Summary{}).Observables() {
		explains(Observables, name)
	}
}
