//go:build services

package services

import (
	"bytes"
	"io"
	"net"
	"testing"

	"github.com/ClickHouse/ch-go"
	"github.com/ClickHouse/ch-go/proto"

	"floegate/protocol/native"
	"floegate/tests/harness"
)

func TestIdleConnectionsAreCheap(t *testing.T) {
	node := harness.StartProcesses(t, 1, "")[0]
	before := node.Memory(t, "VmRSS")
	for range 1000 {
		client, err := ch.Dial(t.Context(), ch.Options{Address: node.TCP, Compression: ch.CompressionLZ4})
		harness.Check(t, err)
		defer client.Close()
		harness.Check(t, client.Do(t.Context(), ch.Query{Body: "SELECT 1", Result: proto.ResultColumn{Data: new(proto.ColUInt8)}}))
	}
	cost := node.Memory(t, "VmRSS") - before
	if t.Logf("1,000 connections that have each run a query cost %d MB", cost/1e6); cost > 100e6 {
		t.Fail()
	}
}

// exchanges times a request on an open socket, with no client library in the way.
func exchanges(b *testing.B, address, greeting, request string, isComplete func(answer []byte) bool) {
	socket, err := net.Dial("tcp", address)
	harness.Check(b, err)
	defer socket.Close()
	buffer := make([]byte, 4096)
	exchange := func(request string, isComplete func([]byte) bool) {
		_, err := io.WriteString(socket, request)
		for size := 0; err == nil && (size == 0 || !isComplete(buffer[:size])); {
			var more int
			more, err = socket.Read(buffer[size:])
			size += more
		}
		harness.Check(b, err)
	}
	if greeting != "" {
		exchange(greeting, func([]byte) bool { return true })
	}
	for b.Loop() {
		exchange(request, isComplete)
	}
}

func BenchmarkSelectOne(b *testing.B) {
	const (
		debiansRevision = 54412
		nativeQuery     = "\x01\x00\x00\x00\x02\x00\x08SELECT 1" + "\x02\x00\x01\x00\x02\xff\xff\xff\xff\x00\x00\x00"
		httpQuery       = "GET /?query=SELECT+1 HTTP/1.1\r\nHost: localhost\r\n\r\n"
	)
	var hello proto.Buffer
	proto.ClientHello{Name: "benchmark", ProtocolVersion: debiansRevision, User: "default"}.Encode(&hello)
	for name, node := range map[string]harness.Node{"floegate": harness.StartProcesses(b, 1, "")[0], "ClickHouse": harness.StartClickHouse(b)} {
		b.Run(name+"/native", func(b *testing.B) {
			exchanges(b, node.TCP, string(hello.Buf), nativeQuery, func(answer []byte) bool { return bytes.HasSuffix(answer, native.EndOfStream) })
		})
		b.Run(name+"/http", func(b *testing.B) {
			exchanges(b, node.HTTP, "", httpQuery, func(answer []byte) bool {
				return bytes.HasSuffix(answer, []byte("\r\n\r\n1\n")) || bytes.HasSuffix(answer, []byte("1\n\r\n0\r\n\r\n"))
			})
		})
	}
}
