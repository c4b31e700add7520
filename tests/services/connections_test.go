//go:build services

package services

import (
	"testing"

	"github.com/ClickHouse/ch-go"
	"github.com/ClickHouse/ch-go/proto"

	"floegate/tests/harness"
)

func connect(t testing.TB, node harness.Node, compression ch.Compression) (selectOne func()) {
	client, err := ch.Dial(t.Context(), ch.Options{Address: node.TCP, Compression: compression})
	harness.Check(t, err)
	t.Cleanup(func() { _ = client.Close() })
	var one proto.ColUInt8
	return func() {
		harness.Check(t, client.Do(t.Context(), ch.Query{Body: "SELECT 1", Result: proto.ResultColumn{Data: &one}}))
	}
}

func TestIdleConnectionsAreCheap(t *testing.T) {
	node := harness.StartProcesses(t, 1, "")[0]
	before := node.Memory(t, "VmRSS")
	for range 1000 {
		connect(t, node, ch.CompressionLZ4)()
	}
	cost := node.Memory(t, "VmRSS") - before
	if t.Logf("1,000 connections that have each run a query cost %d MB", cost/1e6); cost > 100e6 {
		t.Fail()
	}
}

func BenchmarkSelectOne(b *testing.B) {
	for name, node := range map[string]harness.Node{"floegate": harness.StartProcesses(b, 1, "")[0], "ClickHouse": harness.StartClickHouse(b)} {
		b.Run(name+"/native", func(b *testing.B) {
			for selectOne := connect(b, node, ch.CompressionDisabled); b.Loop(); {
				selectOne()
			}
		})
		b.Run(name+"/http", func(b *testing.B) {
			for b.Loop() {
				node.Expect(b, "SELECT 1", "1")
			}
		})
	}
}
