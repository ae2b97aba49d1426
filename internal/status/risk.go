package status

import (
	"gproxy/gcode"
	"gproxy/planner"
	"gproxy/planner/overhang"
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
	risk := Risk{
		Risk: gcode.Round(score, 1), Status: rule.Weights.Status(summary.Kind),
		Gates: gates.Names(), Reasons: reasons, Observables: summary.Observables(),
	}
	for name, value := range risk.Observables {
		risk.Observables[name] = gcode.Round(value, 2)
	}
	return risk
}
