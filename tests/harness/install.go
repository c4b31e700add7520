package harness

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Home is a folder, readable by all, that keeps what the service tests install. FLOEGATE_SERVICES names another.
func Home() string { return cmp.Or(os.Getenv("FLOEGATE_SERVICES"), "/var/tmp/floegate-services") }

// Run runs a program to its end and returns its standard output without the last line feed.
func Run(t testing.TB, command *exec.Cmd) string {
	t.Helper()
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		t.Fatalf("%.300s: %v\n%s%s", command, err, output[max(len(output)-3000, 0):], exit.Stderr)
	}
	Check(t, err)
	return strings.TrimSuffix(string(output), "\n")
}

// Install returns a folder of Home, after calling fill unless an earlier call with the same recipe succeeded.
func Install(t testing.TB, name, recipe string, fill func(folder string)) string {
	folder := filepath.Join(Home(), name)
	marker := folder + ".installed"
	if installed, err := os.ReadFile(marker); err != nil || string(installed) != recipe {
		Check(t, os.RemoveAll(folder))
		Check(t, os.MkdirAll(Home(), 0o755))
		fill(folder)
		WriteFile(t, marker, []byte(recipe))
	}
	return folder
}

// Conda returns an environment of conda-forge's packages.
func Conda(t testing.TB, name string, packages ...string) string {
	return Install(t, name, strings.Join(packages, " "), func(folder string) {
		Run(t, exec.Command("micromamba", append([]string{"create", "-qy", "-p", folder, "-c", "conda-forge"}, packages...)...))
	})
}

// NPM returns a folder whose node_modules holds the packages.
func NPM(t testing.TB, name string, packages ...string) string {
	return Install(t, name, strings.Join(packages, " "), func(folder string) {
		Run(t, exec.Command("npm", append([]string{"install", "--prefix", folder, "--ignore-scripts", "--no-audit"}, packages...)...))
	})
}

// Debian installs a package, unless it is there already. It starts no daemon, so it is for clients.
func Debian(t testing.TB, name string) {
	if status, _ := exec.Command("dpkg-query", "-Wf", "${db:Status-Status}", name).Output(); string(status) != "installed" {
		Run(t, exec.Command("apt-get", "update", "-qq"))
		command := exec.Command("apt-get", "install", "-qy", "--no-install-recommends", name)
		command.Env = append(os.Environ(), "DEBIAN_FRONTEND=noninteractive")
		Run(t, command)
	}
}

// Unpack returns a folder with the files of Debian's packages, which stay uninstalled.
func Unpack(t testing.TB, name string, packages ...string) string {
	return Install(t, name, strings.Join(packages, " "), func(folder string) {
		Run(t, exec.Command("apt-get", "update", "-qq"))
		download := exec.Command("apt-get", append([]string{"download", "-qq"}, packages...)...)
		download.Dir = t.TempDir()
		Run(t, download)
		archives, _ := filepath.Glob(filepath.Join(download.Dir, "*.deb"))
		for _, archive := range archives {
			Run(t, exec.Command("dpkg", "-x", archive, folder))
		}
	})
}
