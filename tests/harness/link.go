package harness

import (
	"crypto/rand"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"floegate/server"
)

// Link carries what a worker sends to its peers, and can slow that down or cut it.
type Link struct{ delay, bytesLeft atomic.Int64 }

// Delay holds up each piece that the worker sends.
func (l *Link) Delay(d time.Duration) { l.delay.Store(int64(d)) }

// CutAfter breaks the link for good once the worker has sent that many more bytes.
func (l *Link) CutAfter(bytes int64) { l.bytesLeft.Store(bytes) }

func (l *Link) carry(near net.Conn, worker string) {
	defer near.Close()
	far, err := net.Dial("tcp", worker)
	if err != nil {
		return
	}
	go func() {
		defer far.Close()
		_, _ = io.Copy(far, near)
	}()
	for piece := make([]byte, 32<<10); err == nil; {
		size, _ := far.Read(piece)
		if size == 0 || l.bytesLeft.Add(-int64(size)) < 0 {
			return
		}
		time.Sleep(time.Duration(l.delay.Load()))
		_, err = near.Write(piece[:size])
	}
}

// StartLinked starts node1 and node2 inside this process, as the cluster swarm. It returns node1, set to query the
// cluster, and the link by which that hears node2.
func StartLinked(t testing.TB, yaml string) (Node, *Link) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	c, ports, link := Configuration(t, yaml), FreePorts(t, 2), new(Link)
	link.CutAfter(math.MaxInt64)
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			go link.carry(near, fmt.Sprint("127.0.0.1:", ports[1]))
		}
	}()
	c.TCPPort, c.HTTPPort, c.ClusterSecret = 0, 0, rand.Text()
	c.Clusters = map[string][]string{"swarm": {fmt.Sprint("127.0.0.1:", ports[0]), listener.Addr().String()}}
	start := func(i int) Node {
		c.NodeName, c.PeerPort = fmt.Sprint("node", i+1), ports[i]
		s, err := server.Start(new(c), slog.New(slog.DiscardHandler))
		Check(t, err)
		t.Cleanup(s.Stop)
		return Node{TCP: s.TCPAddress, HTTP: s.HTTPAddress, Root: c.FilesRoot, Stop: s.Stop}
	}
	start(1)
	initiator := start(0).With("object_storage_cluster=swarm")
	Eventually(t, "both nodes to be up", func() bool {
		return initiator.Query(t, "SELECT count() FROM system.clusters WHERE state = 'up'") == "2"
	})
	return initiator, link
}
