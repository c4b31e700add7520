package httpapi

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"time"
)

// ClickHouse reports progress in headers that it sends while a query runs. net/http sends all headers at once, so the
// first report takes the connection over, and the rest of the response is written here.

// maxReports keeps within the number of headers that clients accept.
const maxReports = 50

// earlyResponse is an http.ResponseWriter whose status, 200, has been sent.
type earlyResponse struct {
	conn   net.Conn
	header http.Header
	chunks io.WriteCloser
}

func (e *earlyResponse) Header() http.Header            { return e.header }
func (e *earlyResponse) Write(data []byte) (int, error) { return e.chunks.Write(data) }

// WriteHeader leaves a failure for the next Write to find.
func (e *earlyResponse) WriteHeader(int) {
	_ = e.header.WriteSubset(e.conn, map[string]bool{"Content-Length": true})
	_, _ = io.WriteString(e.conn, "Transfer-Encoding: chunked\r\nConnection: close\r\n\r\n")
}

func (e *earlyResponse) complete() error {
	_, err := io.WriteString(e.conn, "0\r\n\r\n")
	return err
}

// reportProgress sends reports, ever more rarely, until the body begins or stop is called. gone is called if the client
// closes the connection, which net/http no longer watches.
func (r *response) reportProgress(interval time.Duration, gone func()) (stop func()) {
	stopped, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		for reports := range maxReports {
			select {
			case <-time.After(interval << (reports / 4)):
				r.report(gone)
			case <-stopped:
				return
			}
		}
	}()
	return func() {
		close(stopped)
		<-ended
	}
}

func (r *response) report(gone func()) {
	r.beginning.Lock()
	defer r.beginning.Unlock()
	if r.begun {
		return
	}
	if r.early == nil {
		conn, _, err := r.control.Hijack()
		if err != nil {
			return
		}
		r.early = &earlyResponse{conn, r.header, httputil.NewChunkedWriter(conn)}
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n")
		go func() {
			_, _ = io.Copy(io.Discard, conn)
			gone()
		}()
	}
	_, _ = fmt.Fprintf(r.early.conn, "X-ClickHouse-Progress: %s\r\n", r.summary(0, 0))
}
