package marlin

import "testing"

func TestEachFirmwaresWordsAreSorted(t *testing.T) {
	for _, want := range []Reply{
		{ReplyOK, "ok N1005 P15 B3", 1005, ""},
		{ReplyOK, "ok 7", 7, ""},
		{ReplyOK, "ok T:20.0 /0.0", -1, "T:20.0 /0.0"},
		{ReplyResend, "Resend: 1005", 1005, "1005"},
		{ReplyResend, "rs N1005", 1005, "1005"},
		{ReplyJunk, "Resend: x", -1, ""},
		{ReplyJunk, "oj", -1, ""},
		{ReplyJunk, "skip 5", -1, ""},
		{ReplyBusy, "echo:busy: processing", -1, ""},
		{ReplyTemperature, "==T:20.0 /0.0", -1, ""},
		{ReplyWait, "wait", -1, ""},
		{ReplyStart, "\xff\x00start", -1, ""},
		{ReplyStart, "echo: Free Memory: 3000", -1, ""},
		{ReplyText, "echo:restart", -1, ""},
		{ReplyUnknown, `echo:Unknown command: "@@7"`, -1, "@@7"},
		{ReplyLineError, "Error:checksum mismatch, Last Line: 1004", 1004, " 1004"},
		{ReplyLineError, "Full RX Buffer", -1, ""},
		{ReplyText, "echo:the last line: 5", -1, ""},
		{ReplyError, "Error:EEPROM checksum mismatch", -1, ""},
		{ReplyError, "!! Move out of range: 400.000 0.000", -1, ""},
		{ReplyHalt, "!! MCU 'mcu' shutdown: Timer too close", -1, ""},
		{ReplyHalt, "Error:Thermal Runaway, system stopped!", -1, ""},
		{ReplyHalt, "!!", -1, ""},
	} {
		if got := ParseReply(want.Text); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
