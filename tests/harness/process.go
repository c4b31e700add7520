package harness

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"floegate/server/config"
)

var build = sync.OnceValues(func() (string, error) {
	command := exec.Command("go", "build", "-o", "bin/floegate", "./cmd/floegate")
	command.Dir, command.Env = ProjectRoot(), append(os.Environ(), "CGO_ENABLED=0")
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return filepath.Join(ProjectRoot(), "bin", "floegate"), nil
})

// Binary builds the program, once, and returns its path.
func Binary(t testing.TB) string {
	path, err := build()
	Check(t, err)
	return path
}

// Eventually waits for a condition, and ends the test if two minutes do not bring it about.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(5*time.Millisecond + time.Since(start)/20) {
		if time.Since(start) > 2*time.Minute {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

// Background starts a program that is killed, with its children, when the test ends. It returns the path of its log,
// which a failed test prints the end of, and a channel that is closed when the program has ended.
func Background(t testing.TB, command *exec.Cmd) (logPath string, ended <-chan struct{}) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	Check(t, err)
	if command.SysProcAttr == nil {
		command.SysProcAttr = new(syscall.SysProcAttr)
	}
	command.Stdout, command.Stderr, command.SysProcAttr.Setpgid = log, log, true
	Check(t, command.Start())
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = command.Wait()
	}()
	t.Cleanup(func() {
		select {
		case <-done:
		default:
			_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
			<-done
		}
		if content, _ := os.ReadFile(log.Name()); log.Close() == nil && t.Failed() {
			t.Logf("the log of %s ends:\n%s", filepath.Base(command.Path), content[max(len(content)-1500, 0):])
		}
	})
	return log.Name(), done
}

// StartProcesses is Start with each node a process of its own.
func StartProcesses(t testing.TB, size int, yaml string) []Node {
	return StartThrough(t, size, yaml, func(int) []string { return nil })
}

// StartThrough is StartProcesses with a command in front of each node's, such as env or taskset.
func StartThrough(t testing.TB, size int, yaml string, prefix func(node int) []string) []Node {
	c, path := Configuration(t, yaml), filepath.Join(t.TempDir(), "config.yaml")
	WriteFile(t, path, []byte(yaml))
	ports, secret, members := FreePorts(t, 3*size), rand.Text(), make([]string, size)
	address := func(i int) string { return "127.0.0.1:" + strconv.Itoa(ports[i]) }
	for i := range members {
		members[i] = address(3*i + 2)
	}
	nodes := make([]Node, size)
	for i := range nodes {
		nodes[i] = Node{TCP: address(3 * i), HTTP: address(3*i + 1), Root: c.FilesRoot}.launch(t, secret, append(prefix(i),
			Binary(t), "serve", "--config", path, "--node-name", fmt.Sprint("node", i+1), "--files-root", c.FilesRoot,
			"--tcp-port", strconv.Itoa(ports[3*i]), "--http-port", strconv.Itoa(ports[3*i+1]), "--peer-port", strconv.Itoa(ports[3*i+2]),
			"--state-dir", c.StateDir, "--cluster", "swarm="+strings.Join(members, ","))...)
	}
	for _, node := range nodes {
		node.awaitReady(t)
	}
	return nodes
}

func (n Node) launch(t testing.TB, secret string, arguments ...string) Node {
	command := exec.Command(arguments[0], arguments[1:]...)
	command.Env = append(os.Environ(), config.SecretVariable+"="+secret)
	log, ended := Background(t, command)
	n.Process, n.Log = command.Process, log
	n.Stop = func() {
		Check(t, command.Process.Signal(syscall.SIGTERM))
		<-ended
	}
	n.Restart = func() Node {
		_ = command.Process.Kill() // it may have ended already
		<-ended
		again := n.launch(t, secret, arguments...)
		again.awaitReady(t)
		return again
	}
	return n
}

func (n Node) awaitReady(t testing.TB) {
	Eventually(t, "a node to start", func() bool {
		content, _ := os.ReadFile(n.Log)
		if strings.HasPrefix(string(content), "floegate:") {
			t.Fatalf("%s", content)
		}
		return strings.Contains(string(content), `"msg":"ready"`)
	})
}

// Memory returns a figure of a process in bytes, by its name in Linux: VmRSS is what it holds, and VmHWM the most it held.
func (n Node) Memory(t testing.TB, figure string) int64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", n.Process.Pid))
	Check(t, err)
	_, rest, _ := strings.Cut(string(status), figure+":")
	var kilobytes int64
	_, err = fmt.Sscan(rest, &kilobytes)
	Check(t, err)
	return kilobytes << 10
}

// CPU returns the time for which a process has run, to a hundredth of a second.
func (n Node) CPU(t testing.TB) time.Duration {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", n.Process.Pid))
	Check(t, err)
	var user, system time.Duration
	_, err = fmt.Sscan(strings.Join(strings.Fields(string(stat))[13:15], " "), &user, &system)
	Check(t, err)
	return (user + system) * 10 * time.Millisecond
}
