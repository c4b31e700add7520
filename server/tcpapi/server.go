// Package tcpapi serves ClickHouse's native protocol.
package tcpapi

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"sync"
	"time"

	"floegate/exec/fault"
	"floegate/protocol/native"
	"floegate/server/activity"
	"floegate/server/session"
)

const (
	helloTimeout = 10 * time.Second
	// transferTimeout bounds the wait for the rest of a packet, and for a client to take one.
	transferTimeout = 5 * time.Minute
	acceptRetry     = 50 * time.Millisecond
)

// Serve answers clients until the listener is closed. Connections end with ctx, and Serve returns after the last.
func Serve(ctx context.Context, listener net.Listener, service *session.Service, log *slog.Logger) {
	var connections sync.WaitGroup
	defer connections.Wait()
	for {
		socket, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			log.Warn("cannot accept a connection", "error", err)
			time.Sleep(acceptRetry)
			continue
		}
		connections.Go(func() {
			service.Activity.TCPConnections.Add(1)
			defer service.Activity.TCPConnections.Add(-1)
			defer context.AfterFunc(ctx, func() { _ = socket.SetReadDeadline(time.Now()) })()
			c := &connection{socket: socket, reader: native.NewReader(socket), out: output{socket: socket}}
			if err := c.serve(ctx, service); err != nil && !errors.Is(err, io.EOF) && ctx.Err() == nil {
				log.Warn("connection ended", "client", socket.RemoteAddr().String(), "error", err)
				c.refuse(err)
			}
			_ = socket.Close()
		})
	}
}

type connection struct {
	socket  net.Conn
	reader  *native.Reader
	out     output
	session *session.Session
	client  activity.Client
}

// refuse says why the connection ends. Closing a socket with unread input would reset it and lose the message.
func (c *connection) refuse(err error) {
	if errors.Is(err, errHTTP) {
		_ = c.out.send([]byte("HTTP/1.0 400 Bad Request\r\n\r\n" + err.Error() + "\r\n"))
	} else {
		_ = c.out.send(exception(err))
	}
	if half, ok := c.socket.(interface{ CloseWrite() error }); ok && half.CloseWrite() == nil {
		_ = c.socket.SetReadDeadline(time.Now().Add(time.Second))
		_, _ = io.Copy(io.Discard, c.socket)
	}
}

func exception(err error) []byte { return native.Exception(fault.CodeOf(err), session.Sentence(err)) }

var errHTTP = errors.New("this port is for clickhouse-client and the native protocol; use the HTTP port")

func (c *connection) greet(ctx context.Context, service *session.Service) error {
	_ = c.socket.SetReadDeadline(time.Now().Add(helloTimeout))
	switch code, err := c.reader.Next(); {
	case err != nil:
		return err
	case code == 'G' || code == 'P':
		return errHTTP
	case code != native.HelloPacket:
		return fault.UnexpectedPacketFromClient.Errorf("packet %d came where Hello should", code)
	}
	hello, err := c.reader.Hello()
	if err != nil {
		return err
	}
	user, err := service.Users.Login(hello.User, hello.Password)
	if err != nil {
		return err
	}
	c.client = activity.Client{Interface: activity.TCP, Address: c.socket.RemoteAddr().String(), Name: hello.ClientName}
	if c.session = service.NewSession(user); hello.Database != "" {
		if err := c.session.Use(ctx, hello.Database); err != nil {
			return err
		}
	}
	zone := user.Settings.SessionTimezone
	if zone == "" {
		zone = service.Zone
	}
	if err := c.out.send(native.HelloReply(c.reader.Revision, zone, service.Node.Name)); err != nil {
		return err
	}
	return c.reader.Addendum()
}

// serve reads packets, while each query runs on a goroutine of its own, so that Cancel and a closed socket are seen.
func (c *connection) serve(ctx context.Context, service *session.Service) (err error) {
	defer fault.Recover(&err)
	if err := c.greet(ctx, service); err != nil {
		return err
	}
	var current *exchange
	defer func() { current.cancel("the connection was closed").wait() }()
	for {
		if _ = c.socket.SetReadDeadline(time.Time{}); ctx.Err() != nil {
			return nil
		}
		code, err := c.reader.Next()
		if err != nil {
			return err
		}
		// ch-go puts a zero before Cancel.
		if code == native.CancelPacket || code == native.HelloPacket && current != nil {
			current.cancel("the client asked")
			continue
		}
		current.wait()
		_ = c.socket.SetReadDeadline(time.Now().Add(transferTimeout))
		switch code {
		case native.PingPacket:
			err = c.out.send(native.Pong)
		case native.TablesStatusPacket:
			var tables []native.TableName
			if tables, err = c.reader.TablesStatus(); err == nil {
				err = c.out.send(native.TablesStatusReply(tables))
			}
		case native.QueryPacket:
			var query native.Query
			if query, err = c.reader.Query(); err == nil {
				current = c.start(ctx, query)
			}
		default:
			err = fault.UnknownPacketFromClient.Errorf("unknown packet %d from the client", code)
		}
		if err != nil {
			return err
		}
	}
}
