package storage

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/textproto"
	"net/url"
	"path"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jlaffaye/ftp"

	"floegate/exec/fault"
)

// FTP servers can only be written to.
const FTP Kind = "ftp"

// ftpPatience bounds the wait for any one read or write.
const ftpPatience = time.Minute

func init() {
	connectors[FTP] = func(_ context.Context, a *Access, l Location) (Store, error) { return &ftpStore{a, l}, nil }
}

// ParseFTP reads ftp://[user:password@]host[:port]/path, whose path starts in the user's own folder. With ftps://, the
// connection turns to TLS before the login.
func ParseFTP(address string) (Location, error) {
	scheme, rest, _ := strings.Cut(address, "://")
	authority, name, _ := strings.Cut(rest, "/")
	site, err := url.Parse(scheme + "://" + authority)
	if err != nil || site.Hostname() == "" {
		return Location{}, fault.BadArguments.Errorf("an FTP address must have the form ftp://user:password@host/path")
	}
	l := Location{Kind: FTP, Endpoint: scheme + "://" + net.JoinHostPort(site.Hostname(), cmp.Or(site.Port(), "21")), Path: name}
	l.Credentials.Key = site.User.Username()
	l.Credentials.Secret, _ = site.User.Password()
	return l, nil
}

type ftpStore struct {
	access   *Access
	location Location
}

// patientConn gives up on a server that has gone silent.
type patientConn struct{ net.Conn }

func (c patientConn) Read(buffer []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(ftpPatience))
	return c.Conn.Read(buffer)
}

func (c patientConn) Write(data []byte) (int, error) {
	_ = c.SetWriteDeadline(time.Now().Add(ftpPatience))
	return c.Conn.Write(data)
}

// drainedConn reads to the end before it closes. An unread TLS ticket would reset the connection, and the server would
// lose the end of the file.
type drainedConn struct{ *tls.Conn }

func (c drainedConn) Close() error {
	err := c.CloseWrite()
	_, _ = io.Copy(io.Discard, c.Conn)
	_ = c.Conn.Close()
	return err
}

// dial returns a connection that lasts as long as the context.
func (s *ftpStore) dial(ctx context.Context) (*ftp.ServerConn, error) {
	scheme, server, _ := strings.Cut(s.location.Endpoint, "://")
	host, _, _ := net.SplitHostPort(server)
	// Many servers take data only from a client that resumes the TLS session of its control connection.
	secure, forData := &tls.Config{ServerName: host, ClientSessionCache: tls.NewLRUClientSessionCache(1)}, false
	options := []ftp.DialOption{ftp.DialWithDialFunc(func(network, address string) (net.Conn, error) {
		socket, err := s.access.Dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { _ = socket.Close() })
		if forData && scheme == "ftps" { // which the library leaves to whoever dials
			return drainedConn{tls.Client(patientConn{socket}, secure)}, nil
		}
		forData = true
		return patientConn{socket}, nil
	})}
	if scheme == "ftps" {
		options = append(options, ftp.DialWithExplicitTLS(secure))
	}
	return ftp.Dial(server, options...)
}

// session does some work on a path in a connection of its own, since servers drop those that are left idle.
func (s *ftpStore) session(ctx context.Context, name string, work func(*ftp.ServerConn) error) error {
	c := s.location.Credentials
	if strings.ContainsAny(name+c.Key+c.Secret, "\r\n\x00") {
		return fault.BadArguments.Errorf("an FTP path, user or password cannot hold a line break")
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	conn, err := s.dial(ctx)
	if err == nil {
		err = conn.Login(cmp.Or(c.Key, "anonymous"), c.Secret)
	}
	if err == nil {
		err = work(conn)
	}
	if _, coded := errors.AsType[*fault.Error](err); err == nil || coded {
		return err
	}
	return fault.NetworkError.Errorf("%s: %w", s.location.At(name), err)
}

func (s *ftpStore) size(conn *ftp.ServerConn, name string) (int64, error) {
	size, err := conn.FileSize(name)
	if reply, ok := errors.AsType[*textproto.Error](err); ok && reply.Code == ftp.StatusFileUnavailable {
		return 0, missing(s.location.At(name).String())
	}
	return size, err
}

func (s *ftpStore) Stat(ctx context.Context, name string) (Object, error) {
	object := Object{Path: name}
	err := s.session(ctx, name, func(conn *ftp.ServerConn) (err error) {
		object.Size, err = s.size(conn, name)
		return err
	})
	return object, err
}

func (s *ftpStore) Remove(ctx context.Context, name string) error {
	return s.session(ctx, name, func(conn *ftp.ServerConn) error { return conn.Delete(name) })
}

var errWriteOnly = fault.NotImplemented.Errorf("reading from FTP is not supported")

func (*ftpStore) List(context.Context, string, Listing) ([]Object, error) { return nil, errWriteOnly }
func (*ftpStore) Open(context.Context, Object) (File, error)              { return nil, errWriteOnly }
func (*ftpStore) Get(context.Context, string) (io.ReadCloser, Object, error) {
	return nil, Object{}, errWriteOnly
}

func (s *ftpStore) Create(ctx context.Context, name string, mode WriteMode) (Upload, error) {
	reader, writer := io.Pipe()
	u := &ftpUpload{store: s, name: name, staged: stagingName(name), mode: mode, PipeWriter: writer, sent: make(chan struct{})}
	go func() {
		defer close(u.sent)
		u.err = s.session(ctx, name, func(conn *ftp.ServerConn) error {
			for i, c := range name {
				if c == '/' && i > 0 {
					_ = conn.MakeDir(path.Clean(name[:i])) // it may be there already; if not, Stor says so
				}
			}
			u.begun = true
			if err := conn.Stor(u.staged, reader); err != nil {
				return err
			}
			// FTP cannot tell a broken connection from the end of a file.
			if size, unknown := conn.FileSize(u.staged); unknown == nil && size != u.written.Load() {
				return fmt.Errorf("the server has %d of %d bytes", size, u.written.Load())
			}
			return nil
		})
		_ = reader.CloseWithError(u.err)
	}()
	return u, nil
}

type ftpUpload struct {
	*io.PipeWriter
	store        *ftpStore
	name, staged string
	mode         WriteMode
	sent         chan struct{}
	written      atomic.Int64
	// These are read once sent is closed. begun means that there may be a staged file.
	err   error
	begun bool
}

func (u *ftpUpload) Write(data []byte) (int, error) {
	u.written.Add(int64(len(data)))
	return u.PipeWriter.Write(data)
}

func (u *ftpUpload) Finish(context.Context) error {
	_ = u.Close()
	<-u.sent
	return u.err
}

// Commit looks before it renames, which is the best that FTP allows.
func (u *ftpUpload) Commit(ctx context.Context) error {
	err := u.store.session(ctx, u.name, func(conn *ftp.ServerConn) error {
		switch _, err := u.store.size(conn, u.name); {
		case u.mode.Overwrite || errors.Is(err, fs.ErrNotExist):
			return conn.Rename(u.staged, u.name)
		case err != nil:
			return err
		}
		return taken(u.store.location.At(u.name).String())
	})
	u.begun = err != nil
	return err
}

func (u *ftpUpload) Abort() {
	_ = u.CloseWithError(context.Canceled)
	if <-u.sent; u.begun {
		_ = u.store.Remove(context.Background(), u.staged)
	}
}
