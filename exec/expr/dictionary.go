package expr

import (
	"slices"
	"sync"

	"floegate/exec/simd"
	"floegate/exec/vector"
)

// memo remembers a call's result for each row of a dictionary, for as long as blocks keep bringing that dictionary.
type memo struct {
	bases    []*vector.Vector // of the arguments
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
	if !slices.EqualFunc(m.bases, n.values, func(base, value *vector.Vector) bool { return base == value.Base }) {
		*m = memo{bases: m.bases[:0]}
		for _, value := range n.values {
			m.bases = append(m.bases, value.Base)
		}
	}
	// A large dictionary pays only if enough rows use it. Waiting for a share of them bounds the loss either way.
	if m.rowsSeen += f.Rows; m.result == nil && !m.failed && 8*m.rowsSeen >= entries && n.repeatsEnough(codes) {
		m.result = n.computeEntries(entries)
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
	bases  []*vector.Vector
	pieces []*vector.Vector
	rows   *vector.Pieces
	// result is nil if a piece has failed.
	result func() *vector.Vector
}

func (n *node) newJob(entries int) *entriesJob {
	job := &entriesJob{bases: slices.Clone(n.memo.bases), rows: vector.NewPieces(entries)}
	job.pieces = make([]*vector.Vector, job.rows.Len())
	job.result = sync.OnceValue(func() *vector.Vector {
		if slices.Contains(job.pieces, nil) {
			return nil
		}
		if len(job.pieces) == 1 {
			return job.pieces[0]
		}
		all := vector.NewBuilder(n.expr.Type, nil)
		all.Reserve(entries)
		for _, piece := range job.pieces {
			all.Append(piece)
		}
		clear(job.pieces)
		return all.Vector()
	})
	return job
}

// computeEntries applies the call to every row of the arguments' bases. It returns nil if that fails.
func (n *node) computeEntries(entries int) *vector.Vector {
	job := n.expr.latest.Load()
	if job == nil || !slices.Equal(job.bases, n.memo.bases) {
		earlier := job
		if job = n.newJob(entries); entries > vector.BlockRows && !n.expr.latest.CompareAndSwap(earlier, job) {
			return n.computeEntries(entries)
		}
	}
	job.rows.Work(func(a *vector.Arena, from, to int) { n.computePiece(a, job, from, to) })
	return job.result()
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
	if result, err := n.bound.Apply(a, args, to-from); err == nil {
		job.pieces[from/vector.BlockRows] = result.As(a, n.expr.Type).Clone()
	}
}
