package stream

import (
	"fmt"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/stream/grbl"
	"gproxy/stream/host"
	"gproxy/stream/queue"
	"gproxy/stream/wire"
)

// BeginFile prepares for a file that the owner streams in place of a host.
func (s *Session) BeginFile() {
	if s.ctl.grbl != nil && s.bus.Dialect.KeepsErrors {
		s.ctl.clearError()
	}
}

// Room reports whether the file's next line should be pushed.
func (s *Session) Room() bool {
	// Marlin says where homing has left it, and the next stroke can be cut only once that is known.
	awaitsPosition := s.intake.Cuts && s.ctl.marlin != nil && !s.intake.State().Known.Has(gcode.AxesXY) && s.queue.Len() > 0
	return s.ctl.phase == Ready && s.queue.HasRoom() && !awaitsPosition
}

// Push takes a file's line, with or without its ending, and its number for errors. Its owner has checked it with CheckLine.
func (s *Session) Push(l *gcode.Line, number int) {
	if s.ctl.phase != Ready || IsSkipped(l) {
		return
	}
	s.intake.FileLine = number
	s.intake.Admit(l, queue.FromFile, queue.InOrder)
	s.intake.FileLine = 0
	s.step()
}

// IsSkipped reports whether a file's line is one that only the sender that it was written for could use.
func IsSkipped(l *gcode.Line) bool {
	return l.Code.Traits().Has(gcode.SetsLineNumber) || l.Code == gcode.Extended && string(l.Command()) == "%"
}

// CheckLine returns why a file's nth command cannot be sent to a firmware, or nil.
func CheckLine(l *gcode.Line, n int, d *dialect.Dialect) error {
	var problem string
	switch isGRBL := d.Family == dialect.FamilyGRBL; {
	case wire.HasControlBytes(l.Command()):
		problem = "holds control bytes"
	case !isGRBL && host.IsBinaryUpload(l):
		problem = "starts a binary transfer"
	case isGRBL && grbl.HoldsRealtime(l):
		problem = "holds a character that GRBL would obey at once"
	default:
		size := queue.Overlong(l, n, d)
		if size == 0 || d == dialect.Unknown && size <= wire.MaxLineBytes {
			return nil
		}
		problem = fmt.Sprintf("is %d bytes long on the wire, and %s takes %d", size, d.Name, d.LineBytes)
	}
	return fmt.Errorf("%.80q %s", l.Command(), problem)
}
