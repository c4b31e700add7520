package catalogs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"time"

	"floegate/exec/fault"
	"floegate/tablefuncs/storage"
)

const (
	tries      = 6
	firstDelay = 50 * time.Millisecond
	// A REST catalog sends a table's whole metadata along with its location.
	maxReply = 256 << 20
)

// refusal is a reply other than 200.
type refusal struct {
	status  int
	kind    string
	message string
}

func (r *refusal) Error() string { return fmt.Sprintf("%d %s %.300s", r.status, r.kind, r.message) }

func (r *refusal) isPassing() bool {
	return r.status >= 500 || r.status == http.StatusTooManyRequests || strings.Contains(r.kind, "Throttling")
}

// exchange sends the request that build makes, again after a growing delay if it fails in passing, and decodes the
// JSON reply. Requests must be safe to repeat.
func exchange[Reply any](ctx context.Context, build func() (*http.Request, error)) (reply Reply, err error) {
	for try := range tries {
		var request *http.Request
		if request, err = build(); err != nil {
			return reply, err
		}
		if reply, err = send[Reply](ctx, request); err == nil {
			return reply, nil
		}
		if refused, ok := errors.AsType[*refusal](err); ok && !refused.isPassing() || try == tries-1 {
			return reply, failure("catalog %s: %w", request.URL.Host, err)
		}
		if fault.CodeOf(err) != fault.StdException {
			break
		}
		select {
		case <-ctx.Done():
			return reply, context.Cause(ctx)
		case <-time.After(firstDelay<<try + rand.N(firstDelay)):
		}
	}
	return reply, err
}

func send[Reply any](ctx context.Context, request *http.Request) (reply Reply, _ error) {
	response, err := storage.AccessOf(ctx).Client().Do(request)
	if withAddress, ok := errors.AsType[*url.Error](err); ok {
		return reply, withAddress.Err
	}
	defer response.Body.Close()
	decoder := json.NewDecoder(io.LimitReader(response.Body, maxReply))
	if response.StatusCode == http.StatusOK {
		err = decoder.Decode(&reply)
		return reply, err
	}
	var problem struct {
		Type    string `json:"__type"` // Glue
		Message string
		Error   struct{ Type, Message string } // Iceberg
	}
	_ = decoder.Decode(&problem) // the status says enough if the body is something else
	return reply, &refusal{response.StatusCode, problem.Type + problem.Error.Type, problem.Message + problem.Error.Message}
}
