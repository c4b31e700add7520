package peer

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"sync"

	"floegate/exec/fault"
)

// ErrLink is wrapped by every error that means that the other node cannot be heard, as opposed to one that it reports.
var ErrLink = errors.New("the link failed")

// grpcStream is what gRPC's client and server streams have in common.
type grpcStream interface {
	SendMsg(message any) error
	RecvMsg(message any) error
}

// Stream is one end of a DoExchange call. Any goroutines may send, and one may receive.
type Stream struct {
	call grpcStream

	mu       sync.Mutex
	closed   bool
	outgoing bytes.Buffer
	encoder  *gob.Encoder

	incoming bytes.Buffer
	decoder  *gob.Decoder
}

func newStream(call grpcStream) *Stream {
	s := &Stream{call: call}
	s.encoder, s.decoder = gob.NewEncoder(&s.outgoing), gob.NewDecoder(&s.incoming)
	return s
}

// Send blocks while the other end is not reading. It recycles the body of Rows, and any other must not change.
func (s *Stream) Send(m Message) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return ErrLink
	}
	body := m.Body
	m.Body = nil
	s.outgoing.Reset()
	if err := s.encoder.Encode(m); err != nil {
		return fault.LogicalError.Errorf("cannot encode a message for a peer: %w", err)
	}
	if err := s.call.SendMsg(&frame{s.outgoing.Bytes(), body, m.Kind != Rows}); err != nil {
		return fmt.Errorf("%w: %w", ErrLink, err)
	}
	return nil
}

// Receive returns the next message, whose body the caller may recycle.
func (s *Stream) Receive() (m Message, _ error) {
	var f frame
	if err := s.call.RecvMsg(&f); err != nil {
		return m, fmt.Errorf("%w: %s", ErrLink, err.Error()) // not wrapped, or its io.EOF could pass for the end of the splits
	}
	s.incoming.Write(f.metadata)
	if err := s.decoder.Decode(&m); err != nil {
		return m, fault.LogicalError.Errorf("cannot decode a peer's message: %s", err.Error())
	}
	m.Body = f.body
	return m, nil
}
