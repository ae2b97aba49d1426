package scaffold

import (
	"strings"

	"gproxy/planner/splice"
)

// A role is what the slicer's comments say that a bead is for.
type role uint8

const (
	unnamed role = iota
	wall
	fill
	slicerSupport
	// The rest belong to no object.
	skirt // or a brim or a shield
	tower
	purge // by the start code, perhaps off the bed
)

// roleWords are found in the slicers' names for features. The first match counts.
var roleWords = []struct {
	word string
	role role
}{
	{"support", slicerSupport}, {"raft", slicerSupport}, {"skirt", skirt}, {"brim", skirt}, {"shield", skirt},
	{"tower", tower}, {"pillar", tower}, {"custom", purge}, {"perimeter", wall}, {"wall", wall},
}

func (r role) ofAnObject() bool { return r < skirt }

// roles names each bead's role, and remembers it until the comments change.
type roles struct {
	tag  string // that names the feature
	role role
}

func (r *roles) of(job *splice.Job) role {
	if r.tag == job.Tags[splice.TagType] {
		return r.role
	}
	name := strings.ToLower(job.Tags.Feature())
	r.tag, r.role = job.Tags[splice.TagType], fill
	if name == "" {
		r.role = unnamed
	}
	for _, w := range roleWords {
		if strings.Contains(name, w.word) {
			r.role = w.role
			break
		}
	}
	return r.role
}
