package operators

import (
	"sort"

	"floegate/exec/memory"
	"floegate/exec/plan"
	"floegate/exec/query"
	"floegate/exec/sorting"
	"floegate/exec/vector"
)

// sortedRun gives its rows a chunk at a time, and then a chunk of none.
type sortedRun interface {
	takeChunk(a *vector.Arena) (vector.Block, error)
}

// mergeRuns emits a range of the rows of sorted runs. With one chunk of each in hand, every row up to the
// least of their last rows is safe to emit, and those are sorted as one batch.
func (o ordering) mergeRuns(q *query.Context, account *memory.Account, runs []sortedRun, r plan.Range, emit vector.Emit) (err error) {
	heads, batch := make([]vector.Block, len(runs)), newBuffer(o.types, account)
	arenas := make([]vector.Arena, len(runs))
	defer func() {
		for i := range arenas {
			arenas[i].Release()
		}
	}()
	for r.Count > 0 {
		var bound []sorting.Key
		for i, run := range runs {
			if heads[i].Rows == 0 {
				arenas[i].Reset()
				if heads[i], err = run.takeChunk(&arenas[i]); err != nil {
					return err
				}
				heads[i] = heads[i].Flatten(&arenas[i])
			}
			if rows := heads[i].Rows; rows > 0 {
				if last := o.of(heads[i].Slice(nil, rows-1, rows)); bound == nil || sorting.Compare(last, 0, bound, 0) < 0 {
					bound = last
				}
			}
		}
		if bound == nil {
			return nil
		}
		for i, head := range heads {
			if head.Rows > 0 {
				keys := o.of(head)
				safe := sort.Search(head.Rows, func(row int) bool { return sorting.Compare(keys, row, bound, 0) > 0 })
				batch.append(head.Slice(nil, 0, safe))
				heads[i] = head.Slice(nil, safe, head.Rows)
			}
		}
		rows := int64(batch.rows)
		if err := o.drainSorted(account, []*buffer{batch}, r, q.Threads(), q.BlockRows(), emit); err != nil {
			return err
		}
		r = plan.Range{Offset: max(r.Offset-rows, 0), Count: r.Count - max(rows-r.Offset, 0)}
	}
	return nil
}
