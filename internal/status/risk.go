package status

import (
	"gproxy/gcode"
	"gproxy/planner/overhang"
)

// RiskOf returns what a rule has found so far, which is nothing for nil.
func RiskOf(rule *overhang.Rule) Risk {
	if rule == nil {
		return Risk{Gates: []string{}, Reasons: map[string]string{}, Observables: map[string]float64{}}
	}
	summary := rule.Summary()
	gates, reasons := rule.Reasons()
	risk := Risk{
		Risk: gcode.Round(rule.Risk(), 1), Status: rule.Weights.Status(summary.Kind.String()),
		Gates: gates.Names(), Reasons: reasons, Observables: summary.Observables(),
	}
	for name, value := range risk.Observables {
		risk.Observables[name] = gcode.Round(value, 2)
	}
	return risk
}
