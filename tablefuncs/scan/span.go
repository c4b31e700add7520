package scan

import (
	"slices"
	"sync/atomic"

	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// span is the blocks of a row group that one worker has yet to read. An idle worker may take the later half.
type span struct {
	group *group
	// blocks packs the next block's number, in reading order, below the number after the last.
	blocks atomic.Uint64
}

func newSpan(g *group, next, end uint32) *span {
	s := &span{group: g}
	s.blocks.Store(uint64(end)<<32 | uint64(next))
	g.spans++
	g.task.spans = append(g.task.spans, s)
	return s
}

func (s *span) left() (next, end uint32) {
	state := s.blocks.Load()
	return uint32(state), uint32(state >> 32)
}

func (s *span) advance() (block int, ok bool) {
	state := s.blocks.Add(1) - 1
	if block = int(uint32(state)); s.group.backward {
		block = s.group.blocks() - 1 - block
	}
	return block, uint32(state) < uint32(state>>32)
}

// takeGroup returns the next row group as a span, or nil.
func (t *task) takeGroup() *span {
	s := t.scanner
	s.mu.Lock()
	defer s.mu.Unlock()
	if !t.hasGroupsLeft() {
		return nil
	}
	g := t.groups[t.taken]
	t.taken++
	t.drained = !t.hasGroupsLeft()
	s.ahead.advance()
	return newSpan(g, 0, uint32(g.blocks()))
}

// leastStolen is the fewest blocks worth decoding a page twice for.
const leastStolen = 3

// steal takes half of the longest span, or returns nil.
func (s *scanner) steal() *span {
	if s.WholeSplits {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		var longest *span
		var next, end uint32
		for _, t := range s.running {
			for _, candidate := range t.spans {
				if from, to := candidate.left(); to >= from+2*leastStolen && to-from > end-next {
					longest, next, end = candidate, from, to
				}
			}
		}
		if longest == nil {
			return nil
		}
		middle := next + (end-next+1)/2
		if longest.blocks.CompareAndSwap(uint64(end)<<32|uint64(next), uint64(middle)<<32|uint64(next)) {
			return newSpan(longest.group, middle, end)
		}
	}
}

// finish closes the group after its last span.
func (s *span) finish() {
	g, t := s.group, s.group.task
	t.scanner.mu.Lock()
	t.spans = slices.DeleteFunc(t.spans, func(other *span) bool { return other == s })
	g.spans--
	last := g.spans == 0
	if last {
		t.groups[slices.Index(t.groups, g)] = nil
		t.scanner.ahead.release(g)
	}
	t.scanner.mu.Unlock()
	if last {
		g.close()
		t.leave()
	}
}

// largestBlock is about the most bytes that a block should hold, however wide its rows.
const largestBlock = 32 << 20

func (w *worker) readSpan(s *span) error {
	defer s.finish()
	g := s.group
	if err := g.prepare(); err != nil {
		return g.task.describe(err)
	}
	if g.live == nil {
		if !s.abandon() || g.answer == nil {
			return nil
		}
		w.q.Progress.ReadRows.Add(int64(g.rows))
		if w.CountOnly {
			return w.out.Push(*g.answer)
		}
		return g.answer.Split(w.q.BlockRows(), w.out.Push)
	}
	if refuted, err := w.refutedByDictionary(g); refuted || err != nil {
		s.abandon()
		return g.task.describe(err)
	}
	rows := g.newCursor()
	defer rows.close()
	live := liveBlocks{group: g, marks: g.live}
	step := max(min(w.q.BlockRows(), int(largestBlock/(g.bytesInRow+1))), 1)
	for block, ok := s.advance(); ok; block, ok = s.advance() {
		if wanted, err := live.has(block); err != nil {
			return g.task.describe(err)
		} else if !wanted {
			continue
		}
		end := min((block+1)*blockRows, g.end)
		for from := max(block*blockRows, g.first); from < end; from += step {
			rows.moveTo(from, min(from+step, end))
			w.arena.Reset()
			w.q.Progress.ReadBytes.Add(int64(g.bytesInRow * float64(rows.to-rows.from)))
			if err := w.push(rows, g.conditions, rows.rows, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// abandon ends the span, and reports whether it had the group's first block.
func (s *span) abandon() (hadFirst bool) {
	return uint32(s.blocks.Swap(0)) == 0
}

// push filters some rows, less those that kept does not mark, and passes them on.
func (w *worker) push(rows rowSource, conditions []int, count int, kept []uint8) error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	w.q.Progress.ReadRows.Add(int64(count))
	passed, err := w.filter.selectRows(&w.arena, rows, conditions, count, kept)
	if err != nil || passed == 0 {
		return err
	}
	block, err := w.filter.outputs(&w.arena, rows)
	if err != nil {
		return err
	}
	return w.out.Push(block)
}

// liveBlocks prunes a group's blocks again whenever a runtime filter tightens.
type liveBlocks struct {
	group   *group
	marks   []bool
	applied []*condition
}

func (l *liveBlocks) has(block int) (bool, error) {
	g := l.group
	if !l.marks[block] || len(g.task.scanner.Runtime) == 0 {
		return l.marks[block], nil
	}
	now := g.task.scanner.runtimeConditions()
	if slices.Equal(now, l.applied) {
		return true, nil
	}
	if l.applied, l.marks = now, slices.Clone(l.marks); refuted(now, g, 0) {
		clear(l.marks)
		return false, nil
	}
	err := g.pruneByPages(now, l.marks)
	return l.marks[block], err
}

// refutedByDictionary reports whether some condition on one column is false for every entry of its dictionary.
func (w *worker) refutedByDictionary(g *group) (bool, error) {
	for _, number := range g.conditions {
		c := w.conditions[number]
		if !w.q.Settings.UsePruning || len(c.inputs) != 1 || !c.IsPure() {
			continue
		}
		column := g.columns[c.inputs[0]]
		if column.pages == nil || column.cached != nil {
			continue
		}
		entries, err := column.pages.Dictionary()
		if err != nil {
			return false, err
		}
		if entries == nil || entries.Len == 0 {
			continue
		}
		w.arena.Reset()
		if entries.Type.Layout() == types.Bytes { // as a dictionary, so that the rows reuse the results
			entries = vector.NewDictionary(&w.arena, entries, vector.Sequence(&w.arena, 0, entries.Len))
		}
		if mask, err := w.filter.tests[number].run(w.scanner, &w.arena, entries.Len, entries); err == nil && !simd.Any(mask) {
			return true, nil
		}
	}
	return false, nil
}
