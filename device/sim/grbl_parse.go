package sim

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// grblError is the number in "error:N".
type grblError int

const (
	errorLetter        grblError = 1
	errorNumber        grblError = 2
	errorStatement     grblError = 3
	errorNegative      grblError = 4
	errorDisabled      grblError = 5
	errorNotIdle       grblError = 8
	errorLocked        grblError = 9
	errorOverflow      grblError = 11
	errorUnsupported   grblError = 20
	errorModalGroup    grblError = 21
	errorNoFeed        grblError = 22
	errorNotInteger    grblError = 23
	errorAxisConflict  grblError = 24
	errorRepeated      grblError = 25
	errorNoAxis        grblError = 26
	errorMissingWord   grblError = 28
	errorAxisWithG80   grblError = 31
	errorInvalidTarget grblError = 33
	errorNoArcOffset   grblError = 35
	errorUnusedWord    grblError = 36
)

// grblModal holds the number of the G or M code in force in each modal group.
type grblModal struct {
	motion, work, plane, units, distance, feedMode, spindle, coolant int

	tool, feed, rpm float64 // feed is in mm/min
}

var grblPowerOn = grblModal{work: 54, plane: 17, units: 21, distance: 90, feedMode: 94, spindle: 5, coolant: 9}

func (m grblModal) String() string {
	return fmt.Sprintf("G%d G%d G%d G%d G%d G%d M%d M%d T%.0f F%.0f S%.0f",
		m.motion, m.work, m.plane, m.units, m.distance, m.feedMode, m.spindle, m.coolant, m.tool, m.feed, m.rpm)
}

func (m grblModal) unitMM() float64 {
	if m.units == 20 {
		return inchMM
	}
	return 1
}

// grblBlock is a parsed line, with the modes that hold if it is accepted.
type grblBlock struct {
	words
	modal       grblModal
	once        int // G4, G10, G28, G30, G53 or G92; 0 for none
	onceSub     bool
	program     int // M0, M1, M2 or M30; -1 for none
	axesClaimed bool
	moves       bool // the axis words are a move's
	groups      []*int
}

func (b *grblBlock) parse(line string) grblError {
	b.program = -1
	for line != "" {
		letter := line[0]
		if !isUpper(letter) {
			return errorLetter
		}
		value, rest, ok := cutNumber(line[1:])
		if !ok {
			return errorNumber
		}
		if status := b.add(letter, value); status != 0 {
			return status
		}
		line = rest
	}
	b.moves = b.moves || !b.axesClaimed && b.has("XYZ")
	return 0
}

func (b *grblBlock) add(letter byte, value float64) grblError {
	// GRBL keeps a code in one byte, so M400 looks like a fraction.
	code := int(math.Mod(value, 256))
	fraction := value != float64(code)
	switch {
	case letter == 'G':
		return b.addG(code, fraction)
	case letter == 'M' && fraction:
		return errorNotInteger
	case letter == 'M':
		return b.addM(code)
	case strings.IndexByte("FIJKLNPRSTXYZ", letter) < 0:
		return errorUnsupported
	case b.has(string(letter)):
		return errorRepeated
	case value < 0 && strings.IndexByte("FNPST", letter) >= 0:
		return errorNegative
	}
	b.set(letter, value, true)
	return 0
}

func (b *grblBlock) addG(code int, fraction bool) grblError {
	var group *int
	claimsAxes := false
	switch code {
	case 0, 1, 2, 3:
		group, claimsAxes, b.moves = &b.modal.motion, true, true
	case 80:
		group = &b.modal.motion
	case 10, 28, 30, 92:
		group, claimsAxes, b.onceSub, fraction = &b.once, !fraction, fraction, false
	case 4, 53:
		group = &b.once
	case 17, 18, 19:
		group = &b.modal.plane
	case 20, 21:
		group = &b.modal.units
	case 54, 55, 56, 57, 58, 59:
		group = &b.modal.work
	case 90, 91:
		if fraction {
			return 0 // G91.1, the only arc mode there is
		}
		group = &b.modal.distance
	case 93, 94:
		group = &b.modal.feedMode
	case 40, 49, 61:
		return 0
	default:
		return errorUnsupported
	}
	switch {
	case claimsAxes && b.axesClaimed:
		return errorAxisConflict
	case fraction:
		return errorNotInteger
	}
	b.axesClaimed = b.axesClaimed || claimsAxes
	return b.choose(group, code)
}

func (b *grblBlock) addM(code int) grblError {
	switch code {
	case 0, 1, 2, 30:
		return b.choose(&b.program, code)
	case 3, 4, 5:
		return b.choose(&b.modal.spindle, code)
	case 8, 9:
		return b.choose(&b.modal.coolant, code)
	}
	return errorUnsupported
}

func (b *grblBlock) choose(group *int, code int) grblError {
	if slices.Contains(b.groups, group) {
		return errorModalGroup
	}
	*group, b.groups = code, append(b.groups, group)
	return 0
}
