package harness

import (
	"os/exec"
	"strings"
	"testing"
)

// ExpectCommand runs the program in a folder, and checks its exit status and that its output has some texts.
func ExpectCommand(t testing.TB, folder string, args []string, status int, mentions ...string) string {
	t.Helper()
	command := exec.Command(Binary(t), args...)
	command.Dir = folder
	output, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != status {
		t.Errorf("%v: want status %d, got %v\n%s", args, status, err, output)
	}
	for _, mention := range mentions {
		if !strings.Contains(string(output), mention) {
			t.Errorf("%v does not say %q:\n%s", args, mention, output)
		}
	}
	return string(output)
}
