package cluster

import (
	"context"
	"fmt"
	"net"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"floegate/protocol/peer"
)

const testSecret = "sixteen characters or more"

type otherVersion struct{ *Node }

func (otherVersion) Status() peer.Status {
	return peer.Status{Version: peer.Version + 1, Instance: "other"}
}

func serve(t *testing.T, secret string, handler peer.Handler) string {
	return serveAt(t, "127.0.0.1:0", secret, handler)
}

func serveAt(t *testing.T, address, secret string, handler peer.Handler) string {
	config, err := peer.TLSFromSecret(secret)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	server := peer.NewServer(config, handler)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

func TestStrangersAreLeftOut(t *testing.T) {
	members := []string{serve(t, testSecret, otherVersion{}), serve(t, "another secret, just as long", otherVersion{})}
	node, err := Start(t.Context(), Config{Listen: "127.0.0.1:0", Secret: testSecret, Clusters: map[string][]string{"swarm": members}})
	if err != nil {
		t.Fatal(err)
	}
	defer node.Close()
	got := node.Members()
	if got[0].State != Incompatible || got[1].State != Down || !strings.Contains(got[1].Problem, "certificate") {
		t.Errorf("got %+v", got)
	}
	if _, err := node.workers(t.Context(), "swarm", 0, nil); err == nil || !strings.Contains(err.Error(), fmt.Sprint("peer protocol ", peer.Version+1)) {
		t.Errorf("got %v", err)
	}
}

func TestAPeerWithoutTheSecretGetsNothing(t *testing.T) {
	config, err := peer.TLSFromSecret("another secret, just as long")
	if err != nil {
		t.Fatal(err)
	}
	config.InsecureSkipVerify = true // so that it is the server that refuses
	client, err := peer.NewClient(serve(t, testSecret, otherVersion{}), config)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	if status, err := client.Status(t.Context()); err == nil {
		t.Errorf("got %+v", status)
	}
}

type named struct {
	*Node
	name string
}

func (n named) Status() peer.Status { return peer.Status{Version: peer.Version, Instance: n.name} }

func TestMembersFollowTheirName(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs several loopback addresses")
	}
	_, port, _ := net.SplitHostPort(serve(t, testSecret, named{name: "1"}))
	for _, last := range []string{"2", "3"} {
		serveAt(t, "127.0.0."+last+":"+port, testSecret, named{name: last})
	}
	var mu sync.Mutex
	answer, asked := []string{"127.0.0.1", "127.0.0.2"}, 0
	lookup := func(context.Context, string) ([]string, error) {
		mu.Lock()
		defer mu.Unlock()
		if asked++; answer == nil {
			return nil, &net.DNSError{IsTimeout: true}
		}
		return answer, nil
	}
	node, err := Start(t.Context(), Config{Listen: "127.0.0.1:0", Secret: testSecret, Clusters: map[string][]string{"swarm": {"service:" + port}}, lookupHost: lookup})
	if err != nil {
		t.Fatal(err)
	}
	defer node.Close()
	await := func(next []string, times int, want string) {
		t.Helper()
		mu.Lock()
		answer, asked = next, 0
		mu.Unlock()
		var got string
		for end, enough := time.Now().Add(10*resolveEvery), false; got != want || !enough; time.Sleep(20 * time.Millisecond) {
			mu.Lock()
			enough, got = asked >= times, ""
			mu.Unlock()
			workers, err := node.workers(t.Context(), "swarm", 0, nil)
			for _, w := range workers {
				got += w.Instance
			}
			if time.Now().After(end) {
				t.Fatalf("the workers are %q, not %q: %v", got, want, err)
			}
		}
	}
	await(answer, 0, "12")
	await([]string{"127.0.0.3", "127.0.0.2"}, 1, "23")
	await(nil, 2, "23")
}
