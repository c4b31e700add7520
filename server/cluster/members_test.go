package cluster

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"floegate/protocol/peer"
)

const testSecret = "sixteen characters or more"

type otherVersion struct{ *Node }

func (otherVersion) Status() peer.Status {
	return peer.Status{Version: peer.Version + 1, Instance: "other"}
}

func serve(t *testing.T, secret string, handler peer.Handler) string {
	config, err := peer.TLSFromSecret(secret)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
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
