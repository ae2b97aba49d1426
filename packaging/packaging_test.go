package packaging_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gproxy/internal/testkit"
)

// dpkg runs maintainer scripts on a system where gproxy@mk3 is active. It returns what they ran and what they said.
func dpkg(t *testing.T, calls ...string) (ran, said string) {
	t.Helper()
	shell, dir := testkit.Tool(t, "sh"), t.TempDir()
	const standIn = `echo "${0##*/} $*" >>"$PATH/ran"
[ "$1" != list-units ] || echo "gproxy@mk3.service loaded active running G-code proxy for mk3"`
	for _, program := range []string{"systemctl", "udevadm", "getent", "useradd", "rm"} {
		if err := os.WriteFile(filepath.Join(dir, program), []byte("#!"+shell+"\n"+standIn+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for _, call := range calls {
		script := exec.Command(shell, strings.Fields(call)...)
		script.Env = []string{"PATH=" + dir}
		output, err := script.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v:\n%s", call, err, output)
		}
		said += string(output)
	}
	log, err := os.ReadFile(filepath.Join(dir, "ran"))
	if err != nil {
		t.Fatal(err)
	}
	return string(log), said
}

func TestAnUpgradeLeavesEveryDaemonRunningAndSaysSo(t *testing.T) {
	ran, said := dpkg(t, "prerm upgrade 1.1", "postrm upgrade 1.1", "postinst configure 1.0")
	if regexp.MustCompile(`start|stop|kill|trigger`).MatchString(ran) {
		t.Errorf("the upgrade ran:\n%s", ran)
	}
	if !strings.Contains(said, "systemctl restart gproxy@mk3.service") {
		t.Errorf("the upgrade said %q", said)
	}
}

func TestAPurgeStopsTheDaemonsAndKeepsTheReceipts(t *testing.T) {
	ran, _ := dpkg(t, "prerm remove", "postrm remove", "postrm purge")
	if !strings.Contains(ran, "systemctl stop gproxy@*") || strings.Contains(ran, "/var/lib") {
		t.Errorf("the purge ran:\n%s", ran)
	}
	for _, command := range []string{"systemctl stop", "rm"} {
		if !regexp.MustCompile(`(?m)^` + command + ` .*gproxy-dune-weaver@`).MatchString(ran) {
			t.Errorf("no %s covers Dune Weaver's unit:\n%s", command, ran)
		}
	}
}

func TestNeedrestartIsToldToLeaveGproxyAlone(t *testing.T) {
	const ask = `our %nrconf; do "./needrestart.conf"; die $@ if $@;
		for my $unit (@ARGV) { $unit =~ /$_/ and print "$unit=$nrconf{override_rc}{$_}" for keys %{$nrconf{override_rc}} }`
	output, err := exec.Command(testkit.Tool(t, "perl"), "-e", ask, "gproxy@mk3.service", "ssh.service").CombinedOutput()
	if err != nil || string(output) != "gproxy@mk3.service=0" {
		t.Errorf("got %q, %v", output, err)
	}
}
