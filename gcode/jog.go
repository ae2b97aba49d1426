package gcode

// Jog writes GRBL's jog by so many millimetres. It leaves the modes as they are, and needs an F of its own.
func (w *Writer) Jog(words ...Word) {
	w.Say("$J=G91 G21 " + string(AppendLine(nil, Bare, "", words...)))
}
