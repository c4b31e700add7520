package operators

import (
	"context"
	"slices"
	"sort"

	"floegate/exec/expr"
	"floegate/exec/hashing"
	"floegate/exec/plan"
	"floegate/exec/simd"
	"floegate/exec/vector"
)

// probe matches one worker's left rows against a table.
type probe struct {
	*joinTable
	alive              func() error
	emit               vector.Emit
	cursor             *hashing.Cursor
	alternativeCursors []*hashing.Cursor
	residual           conditions
	tested, produced   []int // positions among the left columns followed by the right ones
	arena, pairArena   *vector.Arena

	input       vector.Block
	leftMatched []uint8
	// rightRows holds each row of a small table without keys, for the residual conditions.
	rightRows []vector.Block
}

func (t *joinTable) newProbe(ctx context.Context, w *Worker, emit vector.Emit) (_ vector.Emit, err error) {
	both, tested := slices.Concat(t.left.columns, t.right.columns), expr.Columns(t.Residual...)
	p := &probe{
		joinTable: t, emit: emit, arena: w.Arena(), pairArena: w.Arena(), alive: func() error { return t.x.check(ctx) },
		tested: plan.Positions(both, tested), produced: plan.Positions(both, t.Columns()),
	}
	if t.table != nil {
		p.cursor = t.table.Cursor()
	}
	for _, alternative := range t.alternatives {
		p.alternativeCursors = append(p.alternativeCursors, alternative.table.Cursor())
	}
	p.residual, err = compileConditions(t.x.Query, tested, t.Residual)
	return p.push, err
}

func (p *probe) push(block vector.Block) error {
	p.arena.Reset()
	p.input = block
	ids := p.findKeys()
	switch {
	case p.Asof != nil:
		p.pickNearest(ids)
	case len(p.residual) > 0 || p.matched != nil || p.offsets != nil && !p.OncePerLeft && !p.Anti:
		return p.emitAllMatches(ids)
	case p.offsets != nil:
		for row, id := range ids {
			if ids[row] = hashing.Missing; id != hashing.Missing && p.rows > 0 {
				ids[row] = p.byKey[p.offsets[id]]
			}
		}
	}
	return p.emitOnlyMatch(ids)
}

// findKeys returns the number of each row's key, or Missing.
func (p *probe) findKeys() []uint32 {
	if p.cursor == nil {
		return vector.Zeros[uint32](p.arena, p.input.Rows)
	}
	keys := p.input.Pick(p.left.keys).Columns
	ids := p.cursor.Find(p.arena, keys)
	for i, key := range keys {
		// NULL is a key like any other to the table, so it must be kept from matching if the right side has one.
		if !p.Keys[i].NullSafe && p.hasNullKey[i] {
			for row, null := range key.NullMask(p.arena) {
				ids[row] |= -uint32(null)
			}
		}
	}
	return ids
}

// emitOnlyMatch is the fast path for when each left row has one right row, or Missing.
func (p *probe) emitOnlyMatch(matches []uint32) error {
	wanted := vector.Alloc[uint8](p.arena, len(matches))
	switch {
	case p.Anti:
		simd.InRange(wanted, matches, hashing.Missing, hashing.Missing)
	case p.KeepLeft:
		simd.Fill(wanted, 1)
	default:
		simd.InRange(wanted, matches, 0, hashing.Missing-1)
	}
	left := vector.Select(p.arena, wanted)
	right := matches[:len(left)]
	simd.Gather(right, matches, left)
	if p.KeepLeft {
		for i, row := range right {
			right[i] = min(row, uint32(p.rows))
		}
	}
	return p.emitPairs(p.arena, left, right, len(left) == len(matches))
}

func (p *probe) pairs(a *vector.Arena, positions []int, left, right []uint32, allLeft bool) vector.Block {
	block := vector.Block{Columns: make([]*vector.Vector, len(positions)), Rows: len(left)}
	for i, at := range positions {
		switch {
		case at >= len(p.left.columns):
			block.Columns[i] = p.take(a, at-len(p.left.columns), right)
		case allLeft:
			block.Columns[i] = p.input.Columns[at]
		default:
			block.Columns[i] = p.input.Columns[at].Take(a, left)
		}
	}
	return block
}

func (p *probe) emitPairs(a *vector.Arena, left, right []uint32, allLeft bool) error {
	if len(left) == 0 {
		return nil
	}
	return p.emit(p.pairs(a, p.produced, left, right, allLeft))
}

// emitAllMatches is the general path. It lists the pairs with equal keys, a block at a time. If unmatched left rows are
// kept, each row's pairs end with the row of defaults, so that rows come out in an order that blocks do not affect.
func (p *probe) emitAllMatches(ids []uint32) (err error) {
	p.leftMatched = vector.Zeros[uint8](p.arena, len(ids))
	size, listed := p.x.Query.BlockRows(), 0
	left, right := vector.Alloc[uint32](p.arena, size), vector.Alloc[uint32](p.arena, size)
	add := func(row int, matches []uint32) {
		for len(matches) > 0 && err == nil {
			count := min(len(matches), size-listed)
			lefts, rights := left[listed:][:count], right[listed:][:count]
			for i, match := range matches[:count] {
				lefts[i], rights[i] = uint32(row), match
			}
			if matches, listed = matches[count:], listed+count; listed == size {
				err, listed = p.settle(left, right), 0
			}
		}
	}
	candidatesOf, defaults := p.candidates(ids), []uint32{uint32(p.rows)}
	claimsAll := len(p.residual) == 0 && (p.OncePerRight || p.Anti && p.KeepRight)
	for row := 0; row < len(ids) && err == nil; row++ {
		var candidates []uint32
		if candidates, err = candidatesOf(row); len(candidates) > 0 && (!claimsAll || p.matched[candidates[0]].Load() == 0) {
			add(row, candidates)
		}
		if p.KeepLeft {
			add(row, defaults)
		}
	}
	if err != nil {
		return err
	}
	return p.settle(left[:listed], right[:listed])
}

// settle applies the residual conditions and the rule to listed pairs, and emits those that remain.
func (p *probe) settle(left, right []uint32) error {
	if err := p.alive(); err != nil || len(left) == 0 {
		return err
	}
	p.pairArena.Reset()
	if p.IsInner() {
		return p.settleInner(left, right)
	}
	matches, err := p.testResidual(left, right)
	if err != nil {
		return err
	}
	kept := 0
	for i, row := range left {
		wanted := right[i] == uint32(p.rows) && p.leftMatched[row] == 0
		if matches[i] != 0 {
			repeatsLeft := p.OncePerLeft && p.leftMatched[row] != 0
			repeatsRight := !repeatsLeft && p.matched != nil && !p.claim(right[i]) && p.OncePerRight
			p.leftMatched[row], wanted = 1, !repeatsLeft && !repeatsRight && !p.Anti
		}
		left[kept], right[kept] = row, right[i]
		kept += int(simd.Bit(wanted))
	}
	return p.emitPairs(p.pairArena, left[:kept], right[:kept], false)
}

func (p *probe) settleInner(left, right []uint32) error {
	if len(p.residual) > 0 {
		passed, err := p.residual.rowsMeeting(p.pairArena, p.pairs(p.pairArena, p.tested, left, right, false))
		if err != nil {
			return err
		}
		simd.Gather(left[:len(passed)], left, passed)
		simd.Gather(right[:len(passed)], right, passed)
		left, right = left[:len(passed)], right[:len(passed)]
	}
	return p.emitPairs(p.pairArena, left, right, false)
}

// testResidual returns the mask of the pairs that match.
func (p *probe) testResidual(left, right []uint32) ([]uint8, error) {
	a := p.pairArena
	matches := vector.Alloc[uint8](a, len(right))
	if simd.InRange(matches, right, uint32(p.rows), uint32(p.rows)); len(p.residual) == 0 {
		simd.Not(matches, matches)
		return matches, nil
	}
	tested := vector.SelectZeros(a, matches)
	if clear(matches); len(tested) == 0 {
		return matches, nil
	}
	testedLeft, testedRight := vector.Alloc[uint32](a, len(tested)), vector.Alloc[uint32](a, len(tested))
	simd.Gather(testedLeft, left, tested)
	simd.Gather(testedRight, right, tested)
	passed, err := p.residual.rowsMeeting(a, p.pairs(a, p.tested, testedLeft, testedRight, false))
	for _, i := range passed {
		matches[tested[i]] = 1
	}
	return matches, err
}

// pickNearest replaces each key's number with the row that ASOF chooses among its matches.
func (p *probe) pickNearest(ids []uint32) {
	values, candidates := p.left.asof(p.input).Unwrap(p.arena), p.right.asof(p.block)
	compare := vector.Comparator(candidates, values)
	// Find the first candidate above the value, or not below it: the answer is that one or the one before.
	least := int(simd.Bit(p.Asof.Below == p.Asof.Inclusive))
	for row, id := range ids {
		if ids[row] = hashing.Missing; id == hashing.Missing || values.IsNull(row) {
			continue
		}
		rows := p.byKey[p.offsets[id]:p.offsets[id+1]]
		at := sort.Search(len(rows), func(i int) bool { return compare(int(rows[i]), row) >= least }) - int(simd.Bit(p.Asof.Below))
		if 0 <= at && at < len(rows) && !candidates.IsNull(int(rows[at])) {
			ids[row] = rows[at]
		}
	}
}
