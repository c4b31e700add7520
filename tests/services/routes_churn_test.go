//go:build services

package services

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"floegate/tests/harness"
)

const teamRoutes = `
data_cache: %s
app:
  cache-update-interval: 10m
  hadoop-props: {fs.s3a.access.key: floe, fs.s3a.secret.key: floesecret, fs.s3a.endpoint: "%s"}
  resources: [{path: "/teams/{team}", delta-path: "s3a://lake/players", response-type: LIST, filter-variables: [{column: team, path-variable: team}]}]`

type player struct{ ID, Team, Score int }

type versionedRows struct {
	Version int
	Data    []player
}

func askForTeam(node harness.Node, team int, exact bool) (reply versionedRows, _ error) {
	response, err := http.Get(fmt.Sprint("http://", node.HTTP, "/teams/", team, "?exact=", exact))
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return reply, fmt.Errorf("%s %s: %w", response.Status, body, err)
	}
	err = json.Unmarshal(body, &reply)
	slices.SortFunc(reply.Data, func(a, b player) int { return a.ID - b.ID })
	return reply, err
}

// Every reply must hold what delta-rs itself read at that version. The node without a cache gets no exact=true, so
// only the files that have been vacuumed tell it of new versions.
func TestRoutesWhileDeltaRsCommitsCompactsAndVacuums(t *testing.T) {
	python := filepath.Join(harness.Conda(t, "pydelta", "python=3.12", "deltalake=1.5.0", "pyarrow=25"), "bin", "python")
	weed := harness.StartSeaweedFS(t)
	nodes := []harness.Node{harness.Start(t, 1, fmt.Sprintf(teamRoutes, "1GiB", weed.Endpoint))[0], harness.Start(t, 1, fmt.Sprintf(teamRoutes, "0", weed.Endpoint))[0]}
	writer, complaints := exec.CommandContext(t.Context(), python, "clients/churn.py", "s3://lake/players"), new(strings.Builder)
	writer.Stderr, writer.Env = complaints, append(os.Environ(), "AWS_ENDPOINT_URL="+weed.Endpoint, "AWS_ENDPOINT_URL_STS="+weed.Endpoint,
		"AWS_ALLOW_HTTP=true", "AWS_REGION=us-east-1", "AWS_ACCESS_KEY_ID="+harness.S3Key, "AWS_SECRET_ACCESS_KEY="+harness.S3Secret)
	printed, err := writer.StdoutPipe()
	harness.Check(t, err)
	harness.Check(t, writer.Start())

	const teams = 4
	var readers sync.WaitGroup
	var done atomic.Bool
	var replies [2 * teams][]versionedRows
	read := func(reader int) {
		for !done.Load() && !t.Failed() {
			time.Sleep(10 * time.Millisecond) // or the writer would starve
			if reply, err := askForTeam(nodes[reader/teams], reader%teams, reader == 0); err != nil {
				t.Error(err)
			} else {
				replies[reader] = append(replies[reader], reply)
			}
		}
	}
	var versions []versionedRows
	for lines, version := json.NewDecoder(printed), (versionedRows{}); lines.Decode(&version) == nil; version = (versionedRows{}) {
		for reader := 0; len(versions) == 0 && reader < len(replies); reader++ {
			readers.Go(func() { read(reader) })
		}
		versions = append(versions, version)
	}
	done.Store(true)
	if readers.Wait(); writer.Wait() != nil {
		t.Fatal(complaints)
	}

	for reader, all := range replies {
		seen := map[int]bool{}
		for _, reply := range all {
			want := slices.DeleteFunc(slices.Clone(versions[reply.Version].Data), func(p player) bool { return p.Team != reader%teams })
			if seen[reply.Version] = true; !slices.Equal(reply.Data, want) {
				t.Fatalf("version %d gave %v, not %v", reply.Version, reply.Data, want)
			}
		}
		if t.Logf("reader %d got %d replies, of %d versions in %d", reader, len(all), len(seen), len(versions)); len(seen) < 3 {
			t.Error("that is too few versions")
		}
	}
}
