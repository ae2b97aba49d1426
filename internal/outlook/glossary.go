package outlook

// Term explains one of the model's words in a line.
type Term struct {
	Key      string `json:"key"` // as in reports and on MQTT
	Label    string `json:"label"`
	Meaning  string `json:"meaning"`
	Decimals int    `json:"decimals"` // that an observable is worth
}

// Gates are the reasons for which gproxy acts on an overhang, or warns of it.
var Gates = []Term{
	{Key: "anchor", Label: "Anchor", Meaning: "Too little of the bead rests on the layer below, so it is cooled and slowed."},
	{Key: "hot_time", Label: "Hot time", Meaning: "The overhang stays soft for too long, so it gets more fan, and more time if that helps."},
	{Key: "gradient", Label: "Gradient", Meaning: "Hot plastic lies beside cold, which pulls an overhang into a curl."},
	{Key: "span", Label: "Span", Meaning: "It reaches too far from support for slowing to cure."},
	{Key: "branch", Label: "Branch", Meaning: "It hangs by a thin neck, which slowing cannot cure."},
}

// Observables are the heat model's figures for a job's overhangs.
var Observables = []Term{
	{"gradient_k_mm", "Gradient, K/mm", "How sharply the temperature changes across an overhang.", 0},
	{"hot_time_s", "Hot time, s", "How long an overhang stays soft.", 1},
	{"reheat", "Reheated share", "How much of it the layers above make soft again.", 2},
	{"top_underside_k", "Top cooler than underside, K", "Uneven cooling, which bends it.", 1},
	{"anchor", "Anchor", "How firmly support holds it, from 0 to 1.", 2},
	{"span_mm", "Span, mm", "The longest reach from support.", 1},
	{"curl", "Curl score", "The highest risk, before it is put on the scale from 0 to 100.", 2},
}
