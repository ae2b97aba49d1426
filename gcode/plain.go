package gcode

// plainDigits before the point keep a number within MaxCoordinateMM.
const plainDigits = 7

// notPlain are the letters that start a command.
const notPlain Letters = 1<<('G'-'A') | 1<<('M'-'A')

// scanPlainMove reads a move as far as it is written the way that slicers write
// nearly every line, "G1 X1.5 E-.2", at a third of the cost of scanWords. It returns
// where scanWords must go on, which is 0 if the line does not start like that.
func (l *Line) scanPlainMove(raw []byte) int {
	if len(raw) < 3 || raw[0] != 'G' || raw[1]-'0' > 3 || raw[2] != ' ' {
		return 0
	}
	end, count, letters := 2, uint8(0), Letters(0)
	for end+2 < len(raw) && raw[end] == ' ' {
		letter := raw[end+1] - 'A'
		if letter >= 26 || (letters|notPlain)>>letter&1 != 0 {
			break
		}
		first := end + 2
		if raw[first] == '-' {
			first++
		}
		mantissa, point := scanDigits(raw, first, 0)
		next, decimals := point, 0
		if next < len(raw) && raw[next] == '.' {
			mantissa, next = scanDigits(raw, point+1, mantissa)
			decimals = next - point - 1
		}
		if point-first+decimals == 0 || point-first > plainDigits || decimals > exactDigits-plainDigits {
			break
		}
		value := float64(mantissa) / powersOfTen[decimals]
		if first > end+2 {
			value = -value
		}
		l.place[letter], l.words[count] = count, lineWord{value, span{int32(end + 1), int32(next)}}
		end, count, letters = next, count+1, letters|1<<letter
	}
	if count == 0 {
		return 0
	}
	l.Code, l.motion, l.command = G0+Code(raw[1]-'0'), span{0, 2}, span{0, int32(end)}
	l.Letters, l.valued, l.count = letters, letters, count
	return end
}
