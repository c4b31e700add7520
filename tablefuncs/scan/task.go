package scan

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"floegate/exec/fault"
	"floegate/exec/source"
	"floegate/exec/vector"
	"floegate/tablefuncs/parquet"
	"floegate/tablefuncs/prune"
	"floegate/tablefuncs/schema"
	"floegate/tablefuncs/storage"
)

// task is a split being read.
type task struct {
	*Work
	scanner *scanner
	id      int
	// open reads the footer and prunes the row groups, once.
	open func() error

	// Each position has a constant, or a projection, or neither: then it is a row number, or is not needed.
	constants   []*vector.Vector
	projections []*parquet.Projection
	bounds      []atomic.Pointer[prune.Bounds]
	file        *parquetFile
	stream      *stream

	// The scanner's lock guards the rest.

	// groups are those left after pruning, in the order to read them. Each is set to nil when it is finished.
	groups            []*group
	drained           bool
	taken, prefetched int
	spans             []*span
	// users counts the worker that took the split, and the unfinished row groups and parts.
	users int
}

func newTask(s *scanner, split source.Split) *task {
	t := &task{Work: split.Work.(*Work), scanner: s, id: split.ID, users: 1}
	t.open = sync.OnceValue(func() (err error) {
		defer fault.Recover(&err)
		groups, err := t.openFile()
		s.mu.Lock()
		defer s.mu.Unlock()
		t.groups, t.users = groups, t.users+len(groups)
		t.drained = err != nil || t.stream == nil && len(groups) == 0
		s.ahead.advance()
		return err
	})
	return t
}

// unproven returns the conditions that statistics have not proved for the whole file, with their numbers.
func (t *task) unproven() (numbers []int) {
	for i, proven := range t.Proven {
		if !proven {
			numbers = append(numbers, i)
		}
	}
	return numbers
}

// needs reports for each position whether the output or one of the given conditions reads it.
func (s *scanner) needs(conditions []int) []bool {
	needed := make([]bool, len(s.Columns))
	for position := range needed {
		needed[position] = position < s.Outputs
	}
	for _, i := range conditions {
		for _, position := range s.conditions[i].inputs {
			needed[position] = true
		}
	}
	return needed
}

// field returns nil for a virtual column.
func (s *scanner) field(position int) *schema.Field {
	if index := s.tableIndex[position]; index < len(s.Fields) {
		return s.Fields[index]
	}
	return nil
}

// fileField is field, as this file is to be read.
func (t *task) fileField(position int) *schema.Field {
	return cmp.Or(t.Fields[t.scanner.tableIndex[position]], t.scanner.field(position))
}

func (t *task) openFile() ([]*group, error) {
	s := t.scanner
	if t.Ordering != nil && refuted(s.runtimeConditions(), oneColumn{positionOf(&s.Request, s.Order.Column), t.Ordering}, 0) {
		return nil, nil
	}
	if err := t.findConstants(); err != nil {
		return nil, err
	}
	if t.Streamed {
		return nil, t.openStream()
	}
	var err error
	if t.file, err = s.openParquet(t.Place); err != nil {
		return nil, err
	}
	t.projections, t.bounds = make([]*parquet.Projection, len(s.Columns)), make([]atomic.Pointer[prune.Bounds], len(s.Columns))
	for position, constant := range t.constants {
		if field := t.fileField(position); field != nil && constant == nil {
			if t.projections[position], err = t.file.project(s.q, position, field.Without(s.Columns[position].Unread...)); err != nil {
				return nil, err
			}
			if t.projections[position] == nil {
				t.constants[position] = field.Missing()
			}
		}
	}
	if s.Limit > 0 && s.Generation != "" {
		t.file.recent.Store(new(t.projections))
	}
	return t.pruneGroups(), nil
}

func (t *task) findConstants() error {
	s := t.scanner
	t.constants = make([]*vector.Vector, len(s.Columns))
	place := t.Place
	for position, index := range s.tableIndex {
		virtual := index - len(s.Fields)
		if t.constants[position] = t.Constants[index]; virtual < 0 || virtual == rowNumberColumn {
			continue
		}
		if (virtual == timeColumn || virtual == etagColumn) && place.Version == "" && s.Generation != "" {
			store, err := storage.Open(s.ctx, s.locate(place))
			if err == nil {
				place.Object, err = store.Stat(s.ctx, place.Path)
			}
			if err != nil {
				return err
			}
		}
		value := vector.NewBuilder(virtualColumns[virtual].Type, nil)
		s.appendVirtual(value, virtual, place)
		t.constants[position] = value.Vector()
	}
	return nil
}

// Len and Bounds make a Parquet file's row groups zones.
func (t *task) Len() int { return len(t.file.Groups) }

func (t *task) Bounds(position int) *prune.Bounds {
	if t.bounds[position].Load() == nil {
		t.bounds[position].Store(t.findBounds(position))
	}
	return t.bounds[position].Load()
}

func (t *task) FieldBounds(position int, path []int) *prune.Bounds {
	if t.projections[position] == nil {
		return nil
	}
	return t.file.boundsOf(t.projections[position], path...)
}

func (t *task) findBounds(position int) *prune.Bounds {
	switch {
	case t.constants[position] != nil && !t.constants[position].Type.IsContainer():
		return prune.Singles(vector.NewConstant(nil, t.constants[position], t.Len()).Unwrap(nil))
	case t.projections[position] != nil:
		return t.file.boundsOf(t.projections[position])
	}
	return nil
}

// oneColumn is zones of which one column's bounds are known.
type oneColumn struct {
	position int
	bounds   *prune.Bounds
}

func (z oneColumn) Len() int { return len(z.bounds.Facts) }

func (z oneColumn) Bounds(position int) *prune.Bounds {
	if position != z.position {
		return nil
	}
	return z.bounds
}

func refuted(conditions []*condition, zones prune.Zones, zone int) bool {
	return slices.ContainsFunc(conditions, func(c *condition) bool { return !c.pruner().Judge(zones)[zone].Possible() })
}

func (t *task) pruneGroups() (groups []*group) {
	s, unproven := t.scanner, t.unproven()
	outcomes := make([][]prune.Outcomes, len(unproven))
	if s.q.Settings.UsePruning {
		for i, number := range unproven {
			outcomes[i] = s.conditions[number].pruner().Judge(t)
		}
	}
	for index, kept := range possible(outcomes, t.Len()) {
		if offset := t.file.Groups[index].Offset; !kept || offset < t.From || t.To > 0 && offset >= t.To {
			continue
		}
		g := newGroup(t, index)
		for i, number := range unproven {
			if outcomes[i] == nil || outcomes[i][index] != prune.True {
				g.conditions = append(g.conditions, number)
			}
		}
		groups = append(groups, g)
	}
	if s.Order != nil && s.q.Settings.UsePruning {
		bounds := t.Bounds(positionOf(&s.Request, s.Order.Column))
		slices.SortStableFunc(groups, func(a, b *group) int { return prune.Order(bounds, a.index, bounds, b.index, s.Order.Descending) })
	}
	return groups
}

func (t *task) hasGroupsLeft() bool { return t.taken < len(t.groups) }

// leave gives up one use of the task, and closes it after the last.
func (t *task) leave() {
	s := t.scanner
	s.mu.Lock()
	t.users--
	last := t.users == 0
	if last {
		s.running = slices.DeleteFunc(s.running, func(other *task) bool { return other == t })
		s.ahead.finished()
	}
	s.mu.Unlock()
	if last {
		t.close()
	}
}

func (t *task) close() {
	for _, g := range t.groups {
		if g != nil {
			g.close()
		}
	}
	if t.file != nil {
		t.file.close()
	}
	if t.stream != nil {
		t.stream.close()
	}
}
