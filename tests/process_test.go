package tests

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"floegate/tests/harness"
)

// The tests here run the real program, which -short leaves out.
func needsProgram(t *testing.T) {
	if testing.Short() {
		t.Skip("builds and runs the program")
	}
}

func TestLocal(t *testing.T) {
	needsProgram(t)
	local := func(input string, args ...string) (string, error) {
		command := exec.Command(harness.Binary(t), append([]string{"local"}, args...)...)
		command.Dir, command.Stdin = harness.NewRoot(t), strings.NewReader(input)
		output, err := command.CombinedOutput()
		return string(output), err
	}
	if got, err := local("\ufeffSET limit = 1;\r\nSELECT count() FROM icebergLocal('events'); -- done\r\n"); got != "3000\n" || err != nil {
		t.Errorf("a script gave %q, %v", got, err)
	}
	if got, err := local("", "-f", "CSV", "--param", "s=a", "-q", "SELECT {s:String}; SELECT x; SELECT 3"); err == nil ||
		!strings.HasPrefix(got, "\"a\"\nCode: 47.") || strings.HasSuffix(got, "3\n") {
		t.Errorf("a failing script gave %q, %v", got, err)
	}
}

func TestDemo(t *testing.T) {
	needsProgram(t)
	output := harness.Run(t, exec.Command(harness.Binary(t), "demo", "--once"))
	if !strings.Contains(output, "│ US ") || !strings.Contains(output, "demo/part.node3.txt") {
		t.Error(output)
	}
}

func TestSIGTERMLetsQueriesFinish(t *testing.T) {
	needsProgram(t)
	node := harness.StartProcesses(t, 1, "")[0]
	response, err := http.Post(node.With("query_id=last").URL(), "", strings.NewReader("SELECT number FROM numbers(10000000)"))
	harness.Check(t, err)
	defer response.Body.Close()
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		node.Stop()
	}()
	harness.Eventually(t, "the node to say that it is stopping", func() bool {
		return call(t, "GET", "http://"+node.HTTP+"/ready", "").status == http.StatusServiceUnavailable
	})
	body, err := io.ReadAll(response.Body)
	if err != nil || !strings.HasSuffix(string(body), "\n9999999\n") {
		t.Errorf("the running query was cut short: %v", err)
	}
	<-stopped
	if log, _ := os.ReadFile(node.Log); !strings.Contains(string(log), `"query_id":"last"`) || !strings.Contains(string(log), `"stopped"`) {
		t.Errorf("the log is\n%s", log)
	}
}

func TestSlowClientHoldsTheQueryBack(t *testing.T) {
	node := harness.Start(t, 1, "")[0]
	response, err := http.Post(node.With("query_id=slow").URL(), "", strings.NewReader("SELECT number FROM system.numbers"))
	harness.Check(t, err)
	defer response.Body.Close()
	_, err = bufio.NewReader(response.Body).ReadString('\n')
	harness.Check(t, err)
	const sql = "SELECT read_rows, read_rows < 20000000 FROM system.processes WHERE query_id = 'slow'"
	last, steady := "", 0
	harness.Eventually(t, "the query to wait for its client", func() bool {
		now := node.Query(t, sql)
		if steady++; now != last {
			last, steady = now, 0
		}
		return steady == 20 || strings.HasSuffix(now, "\t0")
	})
	if !strings.HasSuffix(last, "\t1") {
		t.Errorf("the query ran ahead of its client: %s", last)
	}
}
