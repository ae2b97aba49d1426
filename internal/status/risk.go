package status

import (
	"gproxy/gcode"
	"gproxy/planner"
	"gproxy/planner/overhang"
	"gproxy/thermal"
)

// RiskOf returns what a rule has found so far, which is nothing for nil.
func RiskOf(rule *overhang.Rule) Risk {
	if rule == nil {
		return Risk{Gates: []string{}, Reasons: map[string]string{}, Observables: map[string]float64{}}
	}
	gates, reasons := rule.Reasons()
	return riskOf(rule, rule.Risk(), rule.Summary(), gates, reasons)
}

// RiskUnchanged is RiskOf for a job that runs without the rule's changes, so with no gate in force.
func RiskUnchanged(rule *overhang.Rule) Risk {
	_, score := rule.Risks()
	return riskOf(rule, score, rule.Summary().Ungated(), 0, map[string]string{})
}

func riskOf(rule *overhang.Rule, score float64, summary overhang.Summary, gates planner.Gates, reasons map[string]string) Risk {
	_, sliced := rule.Risks()
	verdict := thermal.VerdictOf(summary.Risk, summary.SlowedMM > 0)
	risk := Risk{
		RiskBefore: gcode.Round(sliced, 1), JobRisk: gcode.Round(summary.Risk, 1), Verdict: verdict, Headline: overhang.Headline(verdict, ""),
		Risk: gcode.Round(score, 1), Status: rule.Weights.Status(summary.Kind),
		Gates: gates.Names(), Reasons: reasons, Observables: summary.Observables(),
	}
	if verdict == thermal.Unchanged {
		risk.Headline = "No overhangs" // nothing can be promised of the rest
	}
	for name, value := range risk.Observables {
		risk.Observables[name] = gcode.Round(value, 2)
	}
	return risk
}
