package peer

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/flight"

	"floegate/exec/fault"
)

// ErrLink is wrapped by every error that means that the other node cannot be heard, as opposed to one that it reports.
var ErrLink = errors.New("the link failed")

type flightStream interface {
	Send(*flight.FlightData) error
	Recv() (*flight.FlightData, error)
}

// Stream is one end of a fragment's exchange. Any goroutines may send, and one may receive.
type Stream struct {
	flight    flightStream
	closeSend func() error

	mu       sync.Mutex
	closed   bool
	outgoing bytes.Buffer
	encoder  *gob.Encoder

	incoming bytes.Buffer
	decoder  *gob.Decoder
}

func newStream(underlying flightStream, closeSend func() error) *Stream {
	s := &Stream{flight: underlying, closeSend: closeSend}
	s.encoder, s.decoder = gob.NewEncoder(&s.outgoing), gob.NewDecoder(&s.incoming)
	return s
}

// Send blocks while the other end is not reading. The message's body may be reused afterwards.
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
	if err := s.flight.Send(&flight.FlightData{AppMetadata: s.outgoing.Bytes(), DataBody: body}); err != nil {
		return fmt.Errorf("%w: %w", ErrLink, err)
	}
	return nil
}

// CloseSend tells the worker to stop and discard what it has not committed.
func (s *Stream) CloseSend() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	_ = s.closeSend() // always nil, says gRPC
}

// Receive returns the next message.
func (s *Stream) Receive() (m Message, _ error) {
	data, err := s.flight.Recv()
	if err != nil {
		return m, fmt.Errorf("%w: %s", ErrLink, err.Error()) // not wrapped, or its io.EOF could pass for the end of the splits
	}
	s.incoming.Write(data.AppMetadata)
	if err := s.decoder.Decode(&m); err != nil {
		return m, fault.LogicalError.Errorf("cannot decode a peer's message: %s", err.Error())
	}
	m.Body = data.DataBody
	return m, nil
}
