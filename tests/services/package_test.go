//go:build services

package services

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"floegate/tests/harness"
)

// Each way to install gives a program that works away from the checkout, for an ordinary user.
func TestPackages(t *testing.T) {
	folder := harness.SharedFolder(t)
	run := func(in string, arguments ...string) string {
		command := exec.Command(arguments[0], arguments[1:]...)
		command.Dir = in
		return harness.Run(t, command)
	}
	// Without -trimpath, the packages that are compiled already serve again.
	run(harness.ProjectRoot(), "make", "install", "dist", "PREFIX="+folder+"/a prefix", "PLATFORMS=linux_"+runtime.GOARCH, "RELEASE_FLAGS=")
	dist := filepath.Join(harness.ProjectRoot(), "dist")
	run(dist, "sha256sum", "--check", "SHA256SUMS")
	run(folder, "sh", "-c", `mkdir archive && tar -xzf "$0"/*.tar.gz --strip-components 1 -C archive && dpkg -x "$0"/*.deb debian`, dist)
	for _, prefix := range []string{"a prefix", "archive", "debian/usr"} {
		demo := exec.Command(filepath.Join(folder, prefix, "bin", "floegate"), "demo", "--once")
		demo.Dir, demo.Env = "/", []string{"AWS_EC2_METADATA_DISABLED=true"}
		harness.AsNobody(t, demo)
		if output := harness.Run(t, demo); !strings.Contains(output, "demo/part.node3.txt") {
			t.Errorf("%s: %s", prefix, output)
		}
		run(filepath.Join(folder, prefix), "bash", "-c", ". share/bash-completion/completions/floegate && complete -p floegate")
	}
	if info, err := os.Stat(folder + "/debian/etc/floegate/config.yaml"); err != nil || info.Mode().Perm()&0o007 != 0 {
		t.Errorf("the configuration is missing, or open to all: %v", err)
	}
	run(harness.ProjectRoot(), "make", "uninstall", "PREFIX="+folder+"/a prefix")
	if left := run(folder, "find", "a prefix", "-type", "f"); left != "" {
		t.Errorf("uninstall left %s", left)
	}
}
