package httpapi

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"floegate/exec/fault"
	"floegate/protocol/formats"
	"floegate/server/session"
)

const (
	// heldBytes of a result are held back, so that most errors can still change the status.
	heldBytes = 1 << 20
	// Under wait_end_of_query, all that exceeds heldInMemory goes to a temporary file.
	heldInMemory = 16 << 20
	tagLength    = 16
)

// response is the body of an answer to a query.
type response struct {
	w       http.ResponseWriter
	header  http.Header
	control *http.ResponseController
	result  *session.Result
	// encoding is a Content-Encoding, and framed asks for the native protocol's compression.
	encoding        string
	framed, holdAll bool

	held  []byte
	spill *os.File
	// body is set once the status has been sent.
	body     io.Writer
	encoders []formats.Compressor
	tag      string

	// beginning keeps progress reports from following the other headers. early is set by the first report.
	beginning sync.Mutex
	begun     bool
	early     *earlyResponse
}

func (r *response) Write(data []byte) (_ int, err error) {
	switch size := len(r.held) + len(data); {
	case r.body != nil:
	case r.spill == nil && (size <= heldBytes || r.holdAll && size <= heldInMemory):
		r.held = append(r.held, data...)
		return len(data), nil
	case r.holdAll:
		if r.spill == nil {
			if r.spill, err = os.CreateTemp("", "floegate-response-"); err != nil {
				return 0, err
			}
			_ = os.Remove(r.spill.Name()) // the open file lasts, and a crash leaves nothing behind
		}
		return r.spill.Write(data)
	default:
		if err := r.begin(http.StatusOK, false); err != nil {
			return 0, err
		}
	}
	_ = r.control.SetWriteDeadline(time.Now().Add(transferTimeout))
	if _, err := r.body.Write(data); err != nil {
		return 0, fault.NetworkError.Errorf("cannot write to the client: %w", err)
	}
	return len(data), nil
}

// begin sends the status, the headers and what was held back.
func (r *response) begin(status int, complete bool) error {
	r.beginning.Lock()
	if r.begun = true; r.early != nil {
		r.w = r.early
	}
	r.beginning.Unlock()
	header := r.header
	if header["X-Content-Type-Options"] = []string{"nosniff"}; !complete {
		r.tag = strings.ToLower(rand.Text()[:tagLength])
		header["X-ClickHouse-Exception-Tag"] = []string{r.tag}
	}
	if r.result != nil {
		summary := []string{r.summary(0, 0)}
		if complete {
			summary[0] = r.summary(r.result.Rows(), len(r.held))
		}
		if header["X-ClickHouse-Summary"] = summary; r.result.Query.Settings.HTTPProgress {
			header["X-ClickHouse-Progress"] = summary
		}
	}
	if r.body = r.w; r.encoding != "" {
		header["Content-Encoding"] = []string{r.encoding}
		r.push(formats.Compressors[r.encoding](r.body))
	}
	if r.framed {
		r.push(&frames{to: r.body})
	}
	if complete && r.encoders == nil && r.spill == nil {
		header["Content-Length"] = []string{strconv.Itoa(len(r.held))}
	}
	r.w.WriteHeader(status)
	_, err := r.Write(r.held)
	r.held = nil
	return err
}

func (r *response) push(encoder formats.Compressor) {
	r.body, r.encoders = encoder, append([]formats.Compressor{encoder}, r.encoders...)
}

func (r *response) summary(rows int64, bytes int) string {
	q := r.result.Query
	p := q.Progress
	return fmt.Sprintf(`{"read_rows":"%d","read_bytes":"%d","written_rows":"%d","written_bytes":"%d","total_rows_to_read":"%d",`+
		`"result_rows":"%d","result_bytes":"%d","elapsed_ns":"%d","memory_usage":"%d"}`, p.ReadRows.Load(), p.ReadBytes.Load(),
		p.WrittenRows.Load(), p.WrittenBytes.Load(), p.TotalRows.Load(), rows, bytes, time.Since(q.Start), q.Memory.Peak())
}

func (r *response) end(status int) error {
	if r.body == nil {
		if err := r.begin(status, true); err != nil {
			return err
		}
	}
	if r.spill != nil {
		if _, err := io.Copy(r, io.NewSectionReader(r.spill, 0, 1<<62)); err != nil {
			return err
		}
	}
	for _, encoder := range r.encoders {
		if err := encoder.Close(); err != nil {
			return err
		}
	}
	if r.early != nil {
		return r.early.complete()
	}
	return nil
}

func (r *response) fail(err error) {
	message, code := session.Message(err)+"\n", fault.CodeOf(err)
	if r.body == nil {
		header := r.header
		header["Content-Type"] = []string{"text/plain; charset=UTF-8"}
		if header["X-ClickHouse-Exception-Code"] = []string{strconv.Itoa(int(code))}; code == fault.RequiredPassword {
			header["WWW-Authenticate"] = []string{`Basic realm="floegate"`}
		}
		r.dropSpill()
		if r.held, r.holdAll = nil, false; r.early == nil {
			r.held = []byte(message)
			_ = r.end(statusOf(code)) // nobody is left to tell
			return
		}
		_ = r.begin(http.StatusOK, false)
	}
	// The status said that all was well. Clients that know this trailer show it, and all others see a broken transfer.
	_, _ = fmt.Fprintf(r, "\r\n__exception__\r\n%[1]s\r\n%[2]s%[3]d %[1]s\r\n__exception__\r\n", r.tag, message, len(message))
	for _, encoder := range r.encoders {
		_ = encoder.Flush()
	}
	if r.early == nil {
		_ = r.control.Flush()
	}
	panic(http.ErrAbortHandler)
}

func (r *response) release() {
	if r.dropSpill(); r.early != nil {
		_ = r.early.conn.Close()
	}
}

func (r *response) dropSpill() {
	if r.spill != nil {
		_ = r.spill.Close()
		r.spill = nil
	}
}
