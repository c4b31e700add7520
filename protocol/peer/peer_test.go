package peer

import (
	"bytes"
	"context"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/flight"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAFrameIsAFlightData(t *testing.T) {
	for _, size := range []int{0, 1, 100_000} {
		body := bytes.Repeat([]byte{7}, size)
		encoded, err := codec.Marshal(&frame{[]byte("metadata"), body, true})
		check(t, err)
		var standard flight.FlightData
		var own frame
		check(t, codec.Unmarshal(encoded, &standard))
		check(t, codec.Unmarshal(encoded, &own))
		if string(standard.AppMetadata) != "metadata" || !bytes.Equal(standard.DataBody, body) || !bytes.Equal(own.body, body) {
			t.Errorf("a body of %d bytes changed", size)
		}
	}
}

// echo answers each message with itself, and counts its streams.
type echo struct{ streams atomic.Int64 }

func (*echo) Status() Status { return Status{} }

func (e *echo) Serve(_ context.Context, stream *Stream) {
	e.streams.Add(1)
	for m, err := stream.Receive(); err == nil && stream.Send(m) == nil; {
		m, err = stream.Receive()
	}
}

func TestTasksShareAStreamUntilTheNodeRestarts(t *testing.T) {
	config, err := TLSFromSecret("sixteen characters or more")
	check(t, err)
	node, address := new(echo), "127.0.0.1:0"
	start := func() (stop func()) {
		listener, err := net.Listen("tcp", address)
		check(t, err)
		server := NewServer(config, node)
		address = listener.Addr().String()
		go func() { _ = server.Serve(listener) }()
		return server.Stop
	}
	stop := start()
	client, err := NewClient(address, config)
	check(t, err)
	defer client.Close()
	runTasks := func(streams int64) {
		for range 3 {
			ctx, end := context.WithCancel(t.Context())
			task, err := client.Begin(ctx, Message{Kind: Deliver, Text: "first"})
			check(t, err)
			if m, err := task.Receive(); m.Text != "first" || node.streams.Load() != streams {
				t.Fatalf("got %q on stream %d: %v", m.Text, node.streams.Load(), err)
			}
			task.Finish()
			end()
		}
	}
	runTasks(1)
	stop()
	defer start()()
	for _, err := client.Status(t.Context()); err != nil; _, err = client.Status(t.Context()) {
		time.Sleep(10 * time.Millisecond)
	}
	runTasks(2)
}
