package peer

import (
	"bufio"
	"context"
	"net"
	"sync"

	"google.golang.org/grpc/credentials"
)

// socketBuffer is how much is read or written in one system call. Go's TLS makes a call for each record of 16 KB, which
// costs more than encrypting it.
const socketBuffer = 128 << 10

// batchingTLS puts buffers between TLS and the socket.
type batchingTLS struct {
	credentials.TransportCredentials
}

func (b batchingTLS) Clone() credentials.TransportCredentials {
	return batchingTLS{b.TransportCredentials.Clone()}
}

func (b batchingTLS) ClientHandshake(ctx context.Context, authority string, raw net.Conn) (net.Conn, credentials.AuthInfo, error) {
	below := newSocket(raw)
	secured, info, err := b.TransportCredentials.ClientHandshake(ctx, authority, below)
	return batchingConn{secured, below}, info, err
}

func (b batchingTLS) ServerHandshake(raw net.Conn) (net.Conn, credentials.AuthInfo, error) {
	below := newSocket(raw)
	secured, info, err := b.TransportCredentials.ServerHandshake(below)
	return batchingConn{secured, below}, info, err
}

type socket struct {
	net.Conn
	in *bufio.Reader

	mu      sync.Mutex
	holding bool
	held    []byte
}

func newSocket(raw net.Conn) *socket {
	return &socket{Conn: raw, in: bufio.NewReaderSize(raw, socketBuffer)}
}

func (s *socket) Read(p []byte) (int, error) { return s.in.Read(p) }

func (s *socket) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.holding {
		return s.Conn.Write(p)
	}
	s.held = append(s.held, p...)
	return len(p), nil
}

// batchingConn sends the records of each Write together.
type batchingConn struct {
	net.Conn
	below *socket
}

func (c batchingConn) Write(p []byte) (int, error) {
	s := c.below
	s.mu.Lock()
	s.holding = true
	s.mu.Unlock()
	n, err := c.Conn.Write(p)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		_, err = s.Conn.Write(s.held)
	}
	s.holding, s.held = false, s.held[:0]
	return n, err
}

// Close sends no alert, which would wait behind a write to a frozen node.
func (c batchingConn) Close() error { return c.below.Close() }
