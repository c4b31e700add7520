// Package demo shows the main job with nothing else installed: three nodes query an Iceberg table in an S3 server.
package demo

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"floegate/server"
	"floegate/server/config"
)

const nodeCount = 3

var shown = Sample{Days: 20, RowsPerDay: 100_000, RowsPerGroup: 100_000}

// StartS3 serves files from memory on loopback, as the table events of the bucket lake. It checks no credentials.
func StartS3(files map[string][]byte) (*httptest.Server, error) {
	store := s3mem.New()
	err := store.CreateBucket("lake")
	for name, content := range files {
		described := map[string]string{"Last-Modified": time.Now().UTC().Format(http.TimeFormat)}
		_, failure := store.PutObject("lake", "events/"+name, described, bytes.NewReader(content), int64(len(content)), nil)
		err = errors.Join(err, failure)
	}
	if err != nil {
		return nil, err
	}
	s3 := httptest.NewUnstartedServer(gofakes3.New(store).Server())
	s3.Config.ErrorLog = log.New(io.Discard, "", 0) // it would complain of each cancelled read
	s3.Start()
	return s3, nil
}

// The ports that FreePorts hands out lie below those that the system gives to connections and to listeners on port 0,
// which would otherwise take one now and then before its owner starts.
const firstPort, portCount = 12_000, 20_000

var portsTried = func() *atomic.Uint32 {
	var tried atomic.Uint32
	tried.Store(uint32(time.Now().Nanosecond()))
	return &tried
}()

// FreePorts returns ports of the loopback address that nothing listens on just now.
func FreePorts(count int) (ports []int, err error) {
	for attempt := 0; len(ports) < count; attempt++ {
		port := firstPort + int(portsTried.Add(1)%portCount)
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			ports, _ = append(ports, port), listener.Close()
		} else if attempt > portCount {
			return nil, err
		}
	}
	return ports, nil
}

// StartCluster starts node1, node2 and so on in this process, on free ports, as the cluster swarm.
func StartCluster(c config.Config, size int, log *slog.Logger) (nodes []*server.Server, _ error) {
	peerPorts, err := FreePorts(size)
	if err != nil {
		return nil, err
	}
	c.TCPPort, c.HTTPPort, c.ClusterSecret, c.Clusters = 0, 0, rand.Text(), map[string][]string{}
	for _, port := range peerPorts {
		c.Clusters["swarm"] = append(c.Clusters["swarm"], fmt.Sprint("127.0.0.1:", port))
	}
	for i, port := range peerPorts {
		c.NodeName, c.PeerPort = fmt.Sprint("node", i+1), port
		node, err := server.Start(new(c), log)
		if err != nil {
			Stop(nodes)
			return nil, err
		}
		nodes = append(nodes, node)
	}
	return nodes, nil
}

// Stop stops all the nodes.
func Stop(nodes []*server.Server) {
	for _, node := range nodes {
		node.Stop()
	}
}

// Run runs the demonstration and then, unless once is set, serves until ctx ends.
func Run(ctx context.Context, out io.Writer, once bool) error {
	say := func(format string, args ...any) { _, _ = fmt.Fprintf(out, format, args...) }
	say("Writing an Iceberg table of %d rows into an S3 server in memory...\n", shown.Days*shown.RowsPerDay)
	files, err := shown.Files()
	if err != nil {
		return err
	}
	s3, err := StartS3(files)
	if err != nil {
		return err
	}
	defer s3.Close()
	c := config.Default()
	if c.FilesRoot, err = os.MkdirTemp("", "floegate-demo-"); err != nil {
		return err
	}
	defer os.RemoveAll(c.FilesRoot)
	c.StateDir = filepath.Join(c.FilesRoot, "state")
	table := fmt.Sprintf("'%s/lake/events', 'key', 'secret'", s3.URL)
	c.Settings = config.Settings{"object_storage_cluster": "swarm"}
	c.Definitions = []string{"CREATE TABLE events ENGINE = IcebergS3(" + table + ")"}
	server.TuneRuntime(&c)
	nodes, err := StartCluster(c, nodeCount, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer Stop(nodes)
	say("Started %d nodes as the cluster swarm.\n", nodeCount)
	session := nodes[0].NewSession(nodes[0].Users["default"])
	for _, sql := range queries(table) {
		say("\n%s\n", sql)
		start := time.Now()
		if err := (server.Script{SQL: sql, Format: "PrettyCompact"}).Run(ctx, session, out); err != nil {
			return err
		}
		say("%.1f ms\n", time.Since(start).Seconds()*1000)
	}
	if once {
		return nil
	}
	_, port, _ := strings.Cut(nodes[0].TCPAddress, ":")
	say("\nThe nodes keep serving until Ctrl-C. Exports go to %s, which is removed then. Try:\n\n", c.FilesRoot)
	say("  clickhouse-client --host 127.0.0.1 --port %s -q 'SELECT count() FROM events'\n", port)
	say("  curl http://%s/ -d 'SELECT device, count() FROM events GROUP BY device'\n", nodes[0].HTTPAddress)
	say("  http://%s/play\n", nodes[0].HTTPAddress)
	<-ctx.Done()
	return nil
}

func queries(table string) []string {
	return []string{
		"SELECT country, count(), sum(bytes) FROM icebergS3Cluster('swarm', " + table + ")\n" +
			"WHERE event_date >= '2026-03-10' GROUP BY country ORDER BY 2 DESC LIMIT 5",
		"SELECT nodeName(), count(), uniq(user_id) FROM icebergS3(" + table + ")\n" +
			"GROUP BY 1 ORDER BY 1 SETTINGS object_storage_cluster = 'swarm'",
		"SELECT * FROM exportdata((SELECT event_id, url FROM icebergS3(" + table + ")),\n" +
			"path = 'demo/part.${nodeName}.txt') SETTINGS object_storage_cluster = 'swarm'",
	}
}
