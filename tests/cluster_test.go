package tests

import (
	"fmt"
	"strings"
	"testing"

	"floegate/tests/harness"
)

func TestLargeSortsAreMerged(t *testing.T) {
	node := harness.Start(t, 3, "")[0].With("object_storage_cluster=swarm")
	if plan := node.Query(t, "EXPLAIN SELECT number FROM numbers_mt(10000000) ORDER BY -number"); !strings.Contains(plan, "Gather and merge") {
		t.Error(plan)
	}
}

func TestSmallScansGoOnlyToTheirOwners(t *testing.T) {
	node := harness.Start(t, 3, "")[0].With("object_storage_cluster=swarm")
	node.With("query_id=small").Expect(t, "SELECT count() FROM icebergLocal('events') WHERE event_date = '2026-03-01'", "500")
	node.Expect(t, "SELECT length(fragments) FROM system.query_log WHERE query_id = 'small'", "1")
}

func TestPeersMayUseCertificates(t *testing.T) {
	file, _ := harness.Certificate(t)
	node := harness.Start(t, 2, fmt.Sprintf("peer_tls: {cert_file: %s, key_file: %[1]s, ca_file: %[1]s}", file))[0]
	node.With("object_storage_cluster=swarm").Expect(t, "SELECT count() FROM icebergLocal('events')", "3000")
	node.Expect(t, "SELECT count() FROM system.clusters WHERE state = 'up'", "2")
}
