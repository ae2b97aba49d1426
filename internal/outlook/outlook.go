// Package outlook answers an owner's question: will this print, and what should
// I do? Analyze and the page show its words as they are.
package outlook

import (
	"fmt"
	"math"
	"slices"
	"time"

	"gproxy/planner/overhang"
	"gproxy/thermal"
)

// Outlook is what will happen to a print, in plain words. None of them names a flag.
type Outlook struct {
	Verdict  thermal.Verdict `json:"verdict"` // of the job as it will be sent
	Headline string          `json:"headline"`
	// Warning is a sign that the wrong file or filament is about to be used.
	Warning string   `json:"warning,omitempty"`
	Places  []Place  `json:"places"`  // the worst first
	Actions []string `json:"actions"` // what gproxy will do
	Advice  []Advice `json:"advice"`  // what the owner can do
	Basis   string   `json:"basis"`   // how far all this can be trusted
}

// Advice is a sentence, and the setting that follows it, if there is one.
type Advice struct {
	Text    string `json:"text"`
	Setting string `json:"setting,omitempty"` // the name of a flag
}

// Facts are what a dry run has found.
type Facts struct {
	Regions          []overhang.Region
	Risk, RiskBefore float64
	RiskStatus       string
	Changed          bool
	// Observed says that the changes are only modelled, and the job is sent as it came.
	Observed bool

	SecondsBefore, SecondsAfter float64
	SlowedMM, CooledMM          float64

	Waves, Supports bool // are switched on
	WavedRegions    int
	SupportMM3      float64

	MaterialUnknown bool
	// WrongMaterial is what the file says against the material that is set.
	WrongMaterial string
}

// Of words the facts.
func Of(f *Facts) *Outlook {
	o := &Outlook{Verdict: thermal.VerdictOf(f.Risk, f.Changed), Places: placesOf(f), Actions: f.actions(), Basis: Basis(f.RiskStatus)}
	if f.Observed {
		o.Verdict = thermal.VerdictOf(f.RiskBefore, f.Changed)
	}
	o.Headline, o.Advice = headline(o.Verdict, o.Places), f.advice(o.Places)
	if f.WavedRegions > 0 || f.SupportMM3 > 0 {
		o.Basis += " The added paths have been checked in geometry, not yet on a printer."
	}
	if f.WrongMaterial != "" {
		o.Warning = "Wrong material? " + capitalised(f.WrongMaterial) + ". Check the filament that is loaded, and the material that is set."
	}
	return o
}

// Basis says what a risk with this calibration status rests on.
func Basis(status string) string {
	if status == thermal.Uncalibrated {
		return "Modelled, not measured. " + status + ": the risk has not been checked against real prints of this kind."
	}
	return "Modelled, not measured. " + status + ": the risk is fitted to real prints of this kind."
}

// headline names the worst of the places that have the job's verdict.
func headline(verdict thermal.Verdict, places []Place) string {
	alike := slices.DeleteFunc(slices.Clone(places), func(p Place) bool { return p.Verdict != verdict || verdict == thermal.Fine })
	switch len(alike) {
	case 0:
		return overhang.Headline(verdict, "")
	case 1:
		return alike[0].Headline
	}
	return alike[0].Headline + " and in " + counted(len(alike)-1, "other place")
}

func (f *Facts) actions() []string {
	var changes []string
	if f.SlowedMM >= 1 {
		changes = append(changes, "Slows "+length(f.SlowedMM)+" of path at overhangs.")
	}
	if f.CooledMM >= 1 {
		changes = append(changes, "Raises the fan along "+length(f.CooledMM)+" of path.")
	}
	if f.WavedRegions > 0 {
		changes = append(changes, "Lays "+counted(f.WavedRegions, "flat overhang")+" as waves.")
	} else if f.Waves {
		changes = append(changes, "Lays no waves: no overhang here suits them.")
	}
	if f.SupportMM3 > 0 {
		changes = append(changes, fmt.Sprintf("Adds %.2g cm³ of break-away support.", f.SupportMM3/1000))
	} else if f.Supports {
		changes = append(changes, "Adds no support.")
	}
	risk, before := math.Floor(f.Risk), math.Floor(f.RiskBefore)
	switch {
	case f.Observed:
		actions := []string{"Changes nothing, since it only observes.", fmt.Sprintf("Takes %s, at a risk of %.0f of 100.", duration(f.SecondsBefore), before)}
		if f.Changed {
			actions = append(actions, fmt.Sprintf("In active mode it would take %s, at a risk of %.0f.", duration(f.SecondsAfter), risk))
		}
		return actions
	case !f.Changed:
		return append(changes, "Changes nothing.", fmt.Sprintf("Takes %s, at a risk of %.0f of 100.", duration(f.SecondsBefore), risk))
	}
	return append(changes,
		fmt.Sprintf("Takes %s, which is %s.", duration(f.SecondsAfter), timeChange(f.SecondsAfter-f.SecondsBefore)),
		fmt.Sprintf("Risk: %.0f of 100 as sliced, %.0f with gproxy.", before, risk))
}

func timeChange(addedS float64) string {
	switch {
	case addedS >= 0.5:
		return duration(addedS) + " more than as sliced"
	case addedS <= -0.5:
		return duration(-addedS) + " less than as sliced"
	}
	return "the same as sliced"
}

func (f *Facts) advice(places []Place) []Advice {
	advice := []Advice{}
	add := func(wanted bool, setting, text string) {
		if wanted {
			advice = append(advice, Advice{text, setting})
		}
	}
	incurable := slices.ContainsFunc(places, func(p Place) bool { return p.incurable })
	suitsWaves := slices.ContainsFunc(places, func(p Place) bool { return p.suitsWaves })
	fails := len(places) > 0 && places[0].Verdict == thermal.Fails

	add(f.Observed && (incurable || len(places) > 0 && f.Changed), "mode", "Switch to active mode, so that gproxy can help.")
	add(suitsWaves && !f.Waves && !f.Observed, "waves", "Switch on waves, which lay a flat overhang in the air without support.")
	add(incurable && !f.Supports && !f.Observed, "supports", "Switch on supports: gproxy adds a little break-away support where it is needed.")
	add(len(places) > 0 && f.MaterialUnknown && f.WrongMaterial == "", "material", "Set the material, so that gproxy may raise the fan.")
	switch {
	case fails || incurable:
		add(true, "", "In your slicer, turn the part so that less of it hangs, or add support.")
	case len(places) > 0:
		add(true, "", "Print it as it is if a rough underside will do. For a cleaner one, turn the part or add support in your slicer.")
	}
	return advice
}

func height(zMM float64) string { return fmt.Sprintf("Z %.4g mm", zMM) }

func counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprint(count, " ", noun)
}

func length(mm float64) string {
	if mm < 1000 {
		return fmt.Sprintf("%.0f mm", mm)
	}
	return fmt.Sprintf("%.1f m", mm/1000)
}

func duration(seconds float64) string {
	exact := time.Duration(math.Round(seconds)) * time.Second
	minutes := int(exact.Round(time.Minute).Minutes())
	switch {
	case exact < time.Minute:
		return fmt.Sprintf("%.0f s", exact.Seconds())
	case exact < 10*time.Minute && exact%time.Minute != 0:
		return fmt.Sprintf("%d min %d s", exact/time.Minute, exact%time.Minute/time.Second)
	case minutes < 60:
		return fmt.Sprintf("%d min", minutes)
	case minutes%60 == 0:
		return fmt.Sprintf("%d h", minutes/60)
	}
	return fmt.Sprintf("%d h %d min", minutes/60, minutes%60)
}
