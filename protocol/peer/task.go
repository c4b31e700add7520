package peer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc"
)

// A client keeps this many calls open between tasks, for this long.
const idleCalls, idleTime = 16, 10 * time.Second

// call is the client's end of a stream. It serves one task after another, because gob describes and compiles its types
// for each new stream, and that takes longer than a small query.
type call struct {
	*Stream
	client grpc.ClientStream
	cut    context.CancelFunc
	expiry *time.Timer
}

// Task is the use of a stream from a Start or a Deliver until the other node has answered Done.
type Task struct {
	*call
	idle chan<- *call
	// detach reports false if the call has been cut.
	detach func() bool
}

// Begin sends a task's first message. The task is cut off when ctx ends, unless it has finished.
func (c *Client) Begin(ctx context.Context, first Message) (*Task, error) {
	for {
		stream, wasIdle, err := c.takeCall(ctx)
		if err != nil {
			return nil, err
		}
		task := &Task{stream, c.idle, context.AfterFunc(ctx, stream.cut)}
		if err = task.Send(first); err == nil {
			return task, nil
		}
		// An idle call may be from before the node restarted.
		if stream.cut(); !wasIdle || !errors.Is(err, ErrLink) || ctx.Err() != nil {
			return nil, err
		}
	}
}

func (c *Client) takeCall(ctx context.Context) (_ *call, wasIdle bool, _ error) {
	for range len(c.idle) {
		select {
		case idle := <-c.idle:
			if idle.expiry.Stop() {
				return idle, true, nil
			}
		default:
		}
	}
	lasting, cut := context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, cut)()
	client, err := c.flight.DoExchange(lasting)
	if err != nil {
		cut()
		return nil, false, fmt.Errorf("%w: %w", ErrLink, err)
	}
	return &call{Stream: newStream(client), client: client, cut: cut}, false, nil
}

// Finish frees the stream for another task. The other node's last message must have been received.
func (t *Task) Finish() {
	if !t.detach() || t.closed {
		t.cut()
		return
	}
	t.expiry = time.AfterFunc(idleTime, t.cut)
	select {
	case t.idle <- t.call:
	default:
		t.cut()
	}
}

// CloseSend tells the worker to stop and discard what it has not committed. The task cannot finish afterwards.
func (t *Task) CloseSend() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
	_ = t.client.CloseSend() // always nil, says gRPC
}
