package scan

import (
	"cmp"
	"slices"
	"time"

	"floegate/exec/expr"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// rowSource gives the columns of the rows in hand.
type rowSource interface {
	// read returns all the rows, or those selected. It is called at most once for each column.
	read(a *vector.Arena, position int, selection []uint32) (*vector.Vector, error)
}

// filter is one goroutine's way through the conditions. It tries first those that drop the most rows for their time,
// and reads each column only when it is needed, for the rows that are left by then.
type filter struct {
	*scanner
	// tests are the conditions and then the runtime filters; order holds the same, best first.
	tests, order []*test
	blocks       int

	// These describe the block in hand. columns hold the selected rows, of which mask, if set, marks those passing.
	selection []uint32
	rows      int
	mask      []uint8
	passing   int
	columns   []*vector.Vector
	// wanted counts the tests and outputs that have yet to use each column.
	wanted []int
	args   []*vector.Vector
}

// test is a condition with its record.
type test struct {
	*condition
	number   int
	optional bool
	program  *expr.Program
	active   bool
	// The record is of recent blocks.
	seen, passed, nanoseconds float64
}

func newFilter(s *scanner) *filter {
	f := &filter{scanner: s, columns: make([]*vector.Vector, len(s.Columns)), wanted: make([]int, len(s.Columns))}
	for number, c := range s.conditions {
		f.tests = append(f.tests, &test{condition: c, number: number})
	}
	for number := range s.Runtime {
		f.tests = append(f.tests, &test{number: number, optional: true})
	}
	f.order = slices.Clone(f.tests)
	slices.SortStableFunc(f.order, func(a, b *test) int { return cmp.Compare(simd.Bit(f.isDear(a)), simd.Bit(f.isDear(b))) })
	return f
}

// isDear guesses, before any measurement, that a test is slow if it reads more than numbers.
func (f *filter) isDear(t *test) bool {
	return t.condition != nil && slices.ContainsFunc(t.inputs, func(position int) bool { return f.Columns[position].Type.Layout() >= types.Bytes })
}

func (t *test) run(s *scanner, a *vector.Arena, rows int, inputs ...*vector.Vector) (_ []uint8, err error) {
	if t.program == nil {
		program, err := expr.Compile(s.q, expr.Columns(t.Expr), t.Expr)
		if err != nil {
			return nil, err
		}
		t.program = program
	}
	return t.program.Mask(a, vector.Block{Columns: inputs, Rows: rows})
}

// rank is the time spent for each row dropped. A test without a record keeps its place behind those with one.
func (t *test) rank() float64 {
	if t.seen == 0 {
		return 1e18
	}
	return t.nanoseconds / (t.seen - t.passed + 1)
}

const (
	// reviewEvery is how many blocks pass between changes of order.
	reviewEvery = 16
	// uselessShare is the share of passing rows above which an optional test is only sampled, once in so many blocks.
	uselessShare, sampleEvery = 0.8, 64
	// Tests cheaper than cheapTest nanoseconds a row run on all rows until fewer than one in sparseRows is left.
	cheapTest, sparseRows = 1.5, 8
)

// activate chooses the tests for the next block.
func (f *filter) activate(conditions []int) {
	if f.blocks++; f.blocks%reviewEvery == 0 && len(f.order) > 0 {
		slices.SortStableFunc(f.order, func(a, b *test) int { return cmp.Compare(a.rank(), b.rank()) })
		for _, t := range f.tests {
			t.seen, t.passed, t.nanoseconds = t.seen/2, t.passed/2, t.nanoseconds/2
		}
	}
	for position := range f.wanted {
		f.columns[position], f.wanted[position] = nil, int(simd.Bit(position < f.Outputs))
	}
	for _, t := range f.tests {
		if !t.optional {
			t.active = slices.Contains(conditions, t.number)
		} else if c := f.runtimeCondition(t.number); c != t.condition {
			t.condition, t.program, t.active = c, nil, true
		} else {
			t.active = c != nil && (t.passed <= uselessShare*t.seen || f.blocks%sampleEvery == 0)
		}
		if t.active {
			for _, position := range t.inputs {
				f.wanted[position]++
			}
		}
	}
}

// selectRows tests rows, less those that kept does not mark, by the given conditions, and returns how many pass.
func (f *filter) selectRows(a *vector.Arena, source rowSource, conditions []int, rows int, kept []uint8) (int, error) {
	f.activate(conditions)
	f.selection, f.rows, f.mask, f.passing = nil, rows, kept, rows
	if kept != nil {
		f.passing = simd.Count(kept)
	}
	for _, t := range f.order {
		if !t.active || f.passing == 0 {
			continue
		}
		start := time.Now()
		if cheap := t.nanoseconds < cheapTest*t.seen || t.seen == 0; f.passing < f.rows/sparseRows || !cheap && f.passing < f.rows*7/8 {
			f.narrow(a)
		}
		before, tested := f.passing, f.rows
		if err := f.load(a, source, t); err != nil {
			return 0, err
		}
		if f.apply(a, t) != nil {
			return f.finishInOrder(a, source)
		}
		t.seen, t.passed = t.seen+float64(tested), t.passed+float64(tested)*float64(f.passing)/float64(before)
		t.nanoseconds += float64(time.Since(start))
	}
	return f.passing, nil
}

// finishInOrder follows an error, which may have come from a row that an earlier condition drops. It runs the
// remaining tests as they were written, each on only the rows that are left.
func (f *filter) finishInOrder(a *vector.Arena, source rowSource) (int, error) {
	for _, t := range f.tests {
		if !t.active || f.passing == 0 {
			continue
		}
		f.narrow(a)
		if err := f.load(a, source, t); err != nil {
			return 0, err
		}
		if err := f.apply(a, t); err != nil {
			return 0, err
		}
	}
	return f.passing, nil
}

func (f *filter) column(a *vector.Arena, source rowSource, position int) (_ *vector.Vector, err error) {
	if f.columns[position] == nil {
		f.columns[position], err = source.read(a, position, f.selection)
	}
	return f.columns[position], err
}

// load gathers a test's inputs.
func (f *filter) load(a *vector.Arena, source rowSource, t *test) error {
	f.args = f.args[:0]
	for _, position := range t.inputs {
		v, err := f.column(a, source, position)
		if err != nil {
			return err
		}
		f.args = append(f.args, v)
	}
	return nil
}

func (f *filter) apply(a *vector.Arena, t *test) error {
	mask, err := t.run(f.scanner, a, f.rows, f.args...)
	if err != nil {
		return err
	}
	if f.mask != nil {
		both := vector.Alloc[uint8](a, f.rows)
		simd.And(both, mask, f.mask)
		mask = both
	}
	f.mask, f.passing, t.active = mask, simd.Count(mask), false
	for _, position := range t.inputs {
		f.wanted[position]--
	}
	return nil
}

// narrow turns the mask into a selection.
func (f *filter) narrow(a *vector.Arena) {
	if f.passing == f.rows {
		f.mask = nil
		return
	}
	picked := vector.Select(a, f.mask)
	for position, v := range f.columns {
		if v != nil && f.wanted[position] > 0 {
			f.columns[position] = v.Take(a, picked)
		}
	}
	if f.selection != nil {
		narrowed := vector.Alloc[uint32](a, len(picked))
		simd.Gather(narrowed, f.selection, picked)
		picked = narrowed
	}
	f.selection, f.rows, f.mask = picked, len(picked), nil
}

// outputs returns the rows that passed.
func (f *filter) outputs(a *vector.Arena, source rowSource) (vector.Block, error) {
	if f.Outputs > 0 {
		f.narrow(a)
	}
	for position := range f.Outputs {
		if _, err := f.column(a, source, position); err != nil {
			return vector.Block{}, err
		}
	}
	return vector.Block{Columns: f.columns[:f.Outputs:f.Outputs], Rows: f.passing}, nil
}
