// Package query holds what every part of a running query shares: its identity, settings, memory and progress.
package query

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"floegate/exec/memory"
	"floegate/exec/settings"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Version is the ClickHouse version that floegate reports.
const Version = "25.8.1.1"

// Info is the part of a query's context that is the same on every node.
type Info struct {
	ID       string
	User     string
	Database string
	Settings settings.Settings
	// ServerZone is the initiator's time zone, which applies unless session_timezone is set.
	ServerZone string
	Start      time.Time
}

// Node names the process that a query runs in.
type Node struct {
	Name, Host string
	Started    time.Time
}

// Progress counts a query's work. Sources add what they read and expect to read, sinks what they write.
type Progress struct {
	ReadRows, ReadBytes, TotalRows atomic.Int64
	WrittenRows, WrittenBytes      atomic.Int64
	// PassedRows counts the rows that have gone to the client, or from this node to an export.
	PassedRows atomic.Int64

	mu        sync.Mutex
	attempts  []Attempt
	published []string
}

// NotePublished notes files that an export has given their final names.
func (p *Progress) NotePublished(paths ...string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.published = append(p.published, paths...)
}

// TakePublished returns those noted since the last call.
func (p *Progress) TakePublished() (paths []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	paths, p.published = p.published, nil
	return paths
}

// Attempt is one node's finished part in one fragment.
type Attempt struct {
	Fragment, Node string
	// Rows is how many the node sent on.
	Rows    int64
	Elapsed time.Duration
}

// Record notes an attempt.
func (p *Progress) Record(attempt Attempt) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.attempts = append(p.attempts, attempt)
}

// Attempts returns those noted so far.
func (p *Progress) Attempts() []Attempt {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.attempts)
}

// Context is one query on one node. It does not change once the query runs.
type Context struct {
	Info
	Node     Node
	Zone     *time.Location
	Memory   *memory.Account
	Progress *Progress
}

// New starts a query whose memory counts toward server, which may be nil. Call Close when its results are delivered.
func New(info Info, node Node, server *memory.Account) (*Context, error) {
	q := &Context{Info: info, Node: node, Progress: new(Progress)}
	q.Memory = memory.NewAccount("query", server, int64(info.Settings.MaxMemoryUsage))
	return q, q.loadZone()
}

// Standalone returns a context in UTC with default settings, for computing outside a client's query.
func Standalone() *Context {
	info := Info{Settings: settings.Default(), ServerZone: "UTC", Start: time.Now()}
	return &Context{Info: info, Zone: time.UTC, Progress: new(Progress), Memory: memory.NewAccount("query", nil, 0)}
}

// With returns the same query under other settings, as for a subquery with a SETTINGS clause.
func (q *Context) With(changed settings.Settings) (*Context, error) {
	derived := *q
	derived.Settings = changed
	return &derived, derived.loadZone()
}

func (q *Context) loadZone() (err error) {
	q.Zone, err = types.LoadZone(cmp.Or(q.Settings.SessionTimezone, q.ServerZone))
	return err
}

// Close frees the query's memory.
func (q *Context) Close() { q.Memory.Release() }

// Threads returns how many goroutines a pipeline runs on.
func (q *Context) Threads() int {
	if limit := q.Settings.MaxThreads; limit > 0 {
		return min(limit, 4*Cores)
	}
	return Cores
}

// Cores is how many processors the process may use.
var Cores = runtime.GOMAXPROCS(0)

// BlockRows returns the most rows that a source should put in a block.
func (q *Context) BlockRows() int { return min(max(q.Settings.MaxBlockSize, 1), vector.BlockRows) }
