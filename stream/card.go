package stream

// PrintingSD reports whether the printer is known to be printing from its card.
func (s *Session) PrintingSD() bool { return s.printer.printingSD }

func (s *Session) setPrintingSD(on bool) {
	if on == s.printer.printingSD {
		return
	}
	if s.printer.printingSD = on; on {
		s.notify(SDStarted, "")
	} else {
		s.printer.fileSelected = false
		s.notify(SDEnded, "")
	}
	if s.phase == Ready {
		s.intake.lose()
	}
}

func (s *Session) watchCard(line []byte) {
	switch {
	case hasPrefix(line, "SD printing byte"):
		// Old firmware says "0/0" when it is not printing.
		if firstNumber(line) > 0 {
			s.setPrintingSD(true)
		}
	case hasPrefix(line, "SD print paused") || containsAny(line, `enqueueing "M24`):
		s.setPrintingSD(true)
	case hasPrefix(line, "Not SD printing"):
		selected := s.printer.fileSelected
		s.setPrintingSD(false)
		s.printer.fileSelected = selected
	case hasPrefix(line, "Done printing file"):
		s.setPrintingSD(false)
	case hasPrefix(line, "File selected"):
		s.printer.fileSelected = true
	}
}
