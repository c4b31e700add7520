package expr

import (
	"slices"
	"sync"
	"sync/atomic"

	"floegate/exec/memory"
	"floegate/exec/simd"
	"floegate/exec/vector"
)

// memo remembers a call's result for each row of a dictionary, for as long as blocks keep bringing that dictionary.
type memo struct {
	bases    []*vector.Vector // of the arguments
	job      *entriesJob
	result   *vector.Vector
	rowsSeen int
	failed   bool // some entry raises an error, and no row may refer to it
}

// callOnBases computes a call once for each distinct value, if all its arguments are constants or dictionaries with
// the same codes. Otherwise it returns nil.
func (n *node) callOnBases(f *frame) *vector.Vector {
	var codes []uint32
	entries := 1
	for _, value := range n.values {
		switch {
		case value.Encoding == vector.Flat || f.Rows == 0:
			return nil
		case value.Encoding == vector.Constant:
		case codes == nil:
			codes, entries = value.Codes, value.Base.Len
		case &codes[0] != &value.Codes[0] || entries != value.Base.Len:
			return nil
		}
	}
	m := &n.memo
	if m.job == nil || !slices.EqualFunc(m.bases, n.values, func(base, value *vector.Vector) bool { return base == value.Base }) {
		*m = memo{bases: m.bases[:0]}
		for _, value := range n.values {
			m.bases = append(m.bases, value.Base)
		}
		m.job = n.jobFor(entries)
	}
	// A large dictionary pays only if enough rows use it. Waiting for a share of them bounds the loss either way.
	if m.rowsSeen += f.Rows; m.result == nil && !m.failed && 8*m.job.rowsSeen.Add(int64(f.Rows)) >= int64(entries) && n.repeatsEnough(codes) {
		m.result = n.computeEntries(m.job)
		m.failed = m.result == nil
	}
	switch {
	case m.result == nil:
		return nil
	case codes == nil:
		return vector.NewConstant(f.arena, m.result, f.Rows)
	}
	return vector.NewDictionary(f.arena, m.result, codes)
}

// repeatsEnough reports whether results are worth keeping. Text and arrays must be copied for that, which is wasted on a
// file's dictionary of values that each occur once. Such a dictionary numbers its values as they first appear.
func (n *node) repeatsEnough(codes []uint32) bool {
	const few = 1024
	if codes == nil || n.expr.Type.Layout().Width() > 0 || slices.ContainsFunc(n.memo.bases, func(base *vector.Vector) bool { return base.Distinct }) {
		return true
	}
	_, highest := simd.MinMax(codes)
	return highest < few || 3*int(highest) < 2*n.memo.rowsSeen
}

// entriesJob is the computation of a call for every row of some bases. Workers that want it share out its pieces.
type entriesJob struct {
	bases    []*vector.Vector
	entries  int
	rowsSeen atomic.Int64
	query    *memory.Account
	// isFirst is set for the first large dictionary of an expression, which is often its only one.
	isFirst bool

	starting, masking, finishing sync.Once
	rows                         *vector.Pieces
	// Values of a fixed width go straight into the result. Others wait as pieces.
	result  *vector.Vector
	pieces  []*vector.Vector
	waiting memory.Account
	// computed falls short of the entries if a piece has failed.
	computed atomic.Int64
}

// jobFor returns the job of the memo's bases, which other workers may have begun if they are large.
func (n *node) jobFor(entries int) *entriesJob {
	for {
		latest := n.expr.latest.Load()
		if latest != nil && latest.query == n.memory && slices.Equal(latest.bases, n.memo.bases) {
			return latest
		}
		job := &entriesJob{bases: slices.Clone(n.memo.bases), entries: entries, query: n.memory}
		if entries <= vector.BlockRows {
			return job
		}
		if job.isFirst = latest == nil; n.expr.latest.CompareAndSwap(latest, job) {
			return job
		}
	}
}

// keeper returns the query's account, whose pooled buffers are cheaper than fresh pages, or nil for the heap. An account
// must hold a result until the query ends, so it gets only one, and a small one.
func (job *entriesJob) keeper(size int) *memory.Account {
	const negligibleShare = 64
	if job.isFirst && int64(size) <= job.query.Room()/negligibleShare {
		return job.query
	}
	return nil
}

// computeEntries applies the call to every row of the arguments' bases. It returns nil if that fails.
func (n *node) computeEntries(job *entriesJob) *vector.Vector {
	t := n.expr.Type
	job.starting.Do(func() {
		switch job.rows = vector.NewPieces(job.entries); {
		case job.rows.Len() == 1:
		case t.Layout().Width() == 0:
			job.pieces = make([]*vector.Vector, job.rows.Len())
		default:
			size := job.entries * t.Layout().Width()
			job.result = &vector.Vector{Type: t, Len: job.entries, Data: memory.Scratch[byte](job.keeper(size), size)}
		}
	})
	if job.rows.Work(func(a *vector.Arena, from, to int) { n.computePiece(a, job, from, to) }); job.computed.Load() < int64(job.entries) {
		return nil
	}
	job.finishing.Do(func() {
		if job.pieces != nil {
			job.result, job.pieces = vector.Concatenate(t, job.keeper(int(job.waiting.Used())), job.pieces), nil
			job.waiting.Release()
		}
	})
	return job.result
}

func (n *node) computePiece(a *vector.Arena, job *entriesJob, from, to int) {
	args := make([]*vector.Vector, len(n.values))
	for i, value := range n.values {
		if value.Encoding == vector.Constant {
			args[i] = vector.NewConstant(a, value.Base, to-from)
		} else {
			args[i] = value.Base.Slice(a, from, to)
		}
	}
	result, err := n.bound.Apply(a, args, to-from)
	if err != nil {
		return
	}
	switch result = result.As(a, n.expr.Type); {
	case job.rows.Len() == 1:
		job.result = result.Clone()
	case job.pieces != nil:
		piece := vector.NewBuilder(result.Type, &job.waiting)
		piece.Append(result)
		job.pieces[from/vector.BlockRows] = piece.Vector()
	default:
		result = result.Unwrap(a)
		width := result.Type.Layout().Width()
		if copy(job.result.Data[from*width:to*width], result.Data); simd.Any(result.Nulls) {
			job.masking.Do(func() { job.result.Nulls = make([]uint8, job.entries) })
			copy(job.result.Nulls[from:to], result.Nulls)
		}
	}
	job.computed.Add(int64(to - from))
}
