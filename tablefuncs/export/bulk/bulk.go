// Package bulk sends documents to the bulk API of Elasticsearch or OpenSearch.
//
// Every document has an id, so sending one again replaces it. That is what makes retries safe.
package bulk

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"syscall"
	"time"

	"floegate/exec/fault"
	"floegate/exec/text"
)

const (
	// DefaultSize is the number of documents in a request, unless they reach maxBytes first.
	DefaultSize = 5000
	maxBytes    = 8 << 20
	maxIDBytes  = 512
	maxReply    = 256 << 20
	// The pauses of twelve attempts add up to about half a minute.
	maxAttempts, attemptsIfRefused = 12, 4
	firstPause, longestPause       = 50 * time.Millisecond, 10 * time.Second
)

// Index is where documents go. It is plain data.
type Index struct {
	// URL has no credentials.
	URL, Name              string
	User, Password, APIKey string
	// Size is the most documents in a request, and Timeout how long one may take.
	Size    int
	Timeout time.Duration
}

func (x Index) String() string { return strings.TrimSuffix(x.URL, "/") + "/" + x.Name }

// Batch is the body of one request.
type Batch struct {
	// Body ends, between Begin and End, with the document that is being appended.
	Body   []byte
	ends   []int
	action []byte
	size   int
}

// NewBatch returns an empty batch.
func (x Index) NewBatch() *Batch {
	action := append(text.AppendJSON([]byte(`{"index":{"_index":`), []byte(x.Name)), `,"_id":`...)
	return &Batch{action: action, size: x.Size}
}

// Begin starts a document, which the caller appends to Body as one line of JSON.
func (b *Batch) Begin(id []byte) error {
	if len(id) == 0 || len(id) > maxIDBytes {
		return fault.IncorrectData.Errorf("a document's id is missing, NULL, empty or longer than %d bytes", maxIDBytes)
	}
	b.Body = append(text.AppendJSON(append(b.Body, b.action...), id), "}}\n"...)
	return nil
}

// End ends a document, and reports whether the batch is full.
func (b *Batch) End() (full bool) {
	b.Body = append(b.Body, '\n')
	b.ends = append(b.ends, len(b.Body))
	return len(b.ends) >= b.size || len(b.Body) >= maxBytes
}

// Len returns the number of documents.
func (b *Batch) Len() int { return len(b.ends) }

// Reset empties the batch.
func (b *Batch) Reset() { b.Body, b.ends = b.Body[:0], b.ends[:0] }

// item returns a document after its action's line.
func (b *Batch) item(i int) []byte {
	if i == 0 {
		return b.Body[:b.ends[0]]
	}
	return b.Body[b.ends[i-1]:b.ends[i]]
}

func (b *Batch) add(item []byte) {
	b.Body = append(b.Body, item...)
	b.ends = append(b.ends, len(b.Body))
}

// Sender is safe for concurrent use.
type Sender struct {
	Index
	Client *http.Client
	// DeadLetter, if set, takes a line of JSON for each rejected document. Otherwise the first is an error.
	DeadLetter func(line []byte) error
}

// Send returns once each document is stored, or has gone to DeadLetter.
func (s *Sender) Send(ctx context.Context, b *Batch) error {
	for attempt := 1; b.Len() > 0; attempt++ {
		status, reply, err := s.post(ctx, b.Body)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
			if fault.CodeOf(err) == fault.UnacceptableURL {
				return err
			}
			if errors.Is(err, syscall.ECONNREFUSED) && attempt >= attemptsIfRefused {
				attempt = maxAttempts
			}
			err = fault.NetworkError.Errorf("cannot reach %s: %w", s.Index, err)
		case status == http.StatusRequestEntityTooLarge:
			return s.sendHalves(ctx, b)
		case status == http.StatusOK:
			before := b.Len()
			if b, err = s.check(b, reply); err != nil || b.Len() == 0 {
				return err
			}
			if b.Len() < before { // the server is slow, but it is getting on
				attempt = min(attempt, maxAttempts/2)
			}
			err = s.refusal(http.StatusTooManyRequests, []byte("it keeps turning documents away"))
		case !isTransient(status):
			return s.refusal(status, reply)
		default:
			err = s.refusal(status, reply)
		}
		if attempt >= maxAttempts {
			return err
		}
		pause := min(firstPause<<attempt, longestPause)
		select {
		case <-time.After(pause/4 + rand.N(pause*3/4)):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func isTransient(status int) bool {
	return status == http.StatusTooManyRequests || http.StatusBadGateway <= status && status <= http.StatusGatewayTimeout
}

func (s *Sender) refusal(status int, reply []byte) error {
	return fault.ReceivedErrorFromRemoteIOServer.Errorf("%s answered %d %s: %.500s", s.Index, status, http.StatusText(status), reply)
}

func (s *Sender) post(ctx context.Context, body []byte) (status int, reply []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	const path = "/_bulk?filter_path=errors,items.*.status,items.*.error"
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSuffix(s.URL, "/")+path, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	if request.Header.Set("Content-Type", "application/x-ndjson"); s.APIKey != "" {
		request.Header.Set("Authorization", "ApiKey "+s.APIKey)
	} else if s.User != "" {
		request.SetBasicAuth(s.User, s.Password)
	}
	response, err := s.Client.Do(request)
	if err != nil {
		return 0, nil, errors.Unwrap(err) // without the URL, which the caller adds
	}
	defer response.Body.Close()
	reply, err = io.ReadAll(io.LimitReader(response.Body, maxReply))
	return response.StatusCode, reply, err
}

func (s *Sender) sendHalves(ctx context.Context, b *Batch) error {
	if b.Len() == 1 {
		return s.reject(b.item(0), http.StatusRequestEntityTooLarge, []byte(`"the document is larger than the server allows"`))
	}
	var halves [2]Batch
	for i := range b.Len() {
		halves[2*i/b.Len()].add(b.item(i))
	}
	if err := s.Send(ctx, &halves[0]); err != nil {
		return err
	}
	return s.Send(ctx, &halves[1])
}

// check returns the documents to send again.
func (s *Sender) check(b *Batch, reply []byte) (*Batch, error) {
	again := new(Batch)
	if bytes.Count(reply, []byte(`"status":20`)) == b.Len() && !bytes.Contains(reply, []byte(`"error"`)) {
		return again, nil
	}
	var parsed struct {
		Items []struct {
			Index struct {
				Status int
				Error  json.RawMessage
			}
		}
	}
	if json.Unmarshal(reply, &parsed) != nil || len(parsed.Items) != b.Len() {
		return nil, fault.ReceivedErrorFromRemoteIOServer.Errorf("%s did not report on each of %d documents: %.200s", s.Index, b.Len(), reply)
	}
	for i, item := range parsed.Items {
		if status := item.Index.Status; isTransient(status) {
			again.add(b.item(i))
		} else if status/100 != 2 {
			if err := s.reject(b.item(i), status, item.Index.Error); err != nil {
				return nil, err
			}
		}
	}
	return again, nil
}

func (s *Sender) reject(item []byte, status int, reason json.RawMessage) error {
	action, document, _ := bytes.Cut(item, []byte("\n"))
	id := action[bytes.Index(action, []byte(`,"_id":`))+len(`,"_id":`) : len(action)-len("}}")]
	if s.DeadLetter == nil {
		return fault.IncorrectData.Errorf("%s rejected the document with id %s (status %d): %.1000s", s.Index, id, status, reason)
	}
	line, err := json.Marshal(struct {
		ID       json.RawMessage `json:"id"`
		Status   int             `json:"status"`
		Error    json.RawMessage `json:"error"`
		Document json.RawMessage `json:"document"`
	}{id, status, reason, document})
	if err != nil {
		return err
	}
	return s.DeadLetter(append(line, '\n'))
}
