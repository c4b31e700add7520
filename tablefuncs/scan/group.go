package scan

import (
	"slices"
	"sync"

	"floegate/exec/expr"
	"floegate/exec/fault"
	"floegate/exec/vector"
	"floegate/tablefuncs/packed"
	"floegate/tablefuncs/prune"
	"floegate/tablefuncs/storage"
)

// group is a row group being read, by one worker or several.
type group struct {
	task        *task
	index, rows int
	// conditions are the numbers of those that statistics have not proved here.
	conditions []int
	// prepare prunes further and fetches what is left, once.
	prepare func() error

	answer  *vector.Block
	columns []*groupColumn
	// live marks the blocks that may hold wanted rows. It is nil if there are none.
	live []bool
	// The wanted rows are among those from first to end-1.
	first, end int
	deleted    deletedRows
	// backward is set if the rows that the consumer wants first are at the end.
	backward    bool
	bytesInRow  float64
	source      fetcher
	fetchedSize int64

	// The scanner's lock guards the rest.
	ahead    bool
	reserved int64
	spans    int
}

// blockRows is the unit in which a group's rows are pruned, shared out and cached.
const blockRows = packed.SegmentRows

func newGroup(t *task, index int) *group {
	g := &group{task: t, index: index, rows: int(t.file.Groups[index].Rows)}
	g.source = fetcher{file: t.file, account: t.scanner.q.Memory, remote: t.scanner.Location.Kind != storage.Local}
	g.prepare = sync.OnceValue(func() (err error) {
		defer fault.Recover(&err)
		return g.plan()
	})
	return g
}

func (g *group) blocks() int { return (g.rows + blockRows - 1) / blockRows }

// storedSize returns the most that the group may need to fetch.
func (g *group) storedSize() (size int64) {
	for position, needed := range g.task.scanner.needs(g.conditions) {
		if projection := g.task.projections[position]; needed && projection != nil {
			stored, _ := projection.Sizes(g.index)
			size += stored
		}
	}
	return size
}

// Len and Bounds make the group one zone.
func (g *group) Len() int { return 1 }

func (g *group) Bounds(position int) *prune.Bounds { return g.task.Bounds(position).Zone(g.index) }

// active returns the conditions that may still prune.
func (g *group) active() []*condition {
	s := g.task.scanner
	if !s.q.Settings.UsePruning {
		return nil
	}
	conditions := s.runtimeConditions()
	for _, number := range g.conditions {
		conditions = append(conditions, s.conditions[number])
	}
	return conditions
}

func (g *group) plan() (err error) {
	t, s := g.task, g.task.scanner
	answers := answerer{request: &s.Request, zones: t}
	if len(g.conditions) == 0 && t.Deletes.empty() && s.q.Settings.UsePruning && answers.add(g.index, int64(g.rows)) {
		g.answer = new(answers.take())
		return nil
	}
	g.chooseColumns()
	g.live, g.first, g.end = slices.Repeat([]bool{true}, g.blocks()), 0, g.rows
	active, err := g.narrow()
	if err != nil || !slices.Contains(g.live, true) {
		g.live = nil
		return err
	}
	if !t.Deletes.empty() { // finding them may cost a read, so it waits for the pruning
		if g.deleted, err = g.deletedRows(); err != nil {
			return err
		}
		g.findCached()
	}
	if err := g.fetch(active); err != nil {
		return err
	}
	for _, r := range g.source.ranges {
		g.fetchedSize += r.Size
	}
	return g.chooseDirection()
}

func (g *group) chooseColumns() {
	t, s := g.task, g.task.scanner
	g.columns = make([]*groupColumn, len(s.Columns))
	for position, needed := range s.needs(g.conditions) {
		c := &groupColumn{group: g, position: position, name: s.Columns[position].Name, typ: s.Columns[position].Type, constant: t.constants[position]}
		if g.columns[position] = c; !needed || t.projections[position] == nil {
			continue
		}
		if c.projection = t.projections[position]; s.q.Settings.UsePruning {
			c.constant = t.Bounds(position).Value(g.index)
		}
		if c.constant == nil {
			_, size := c.projection.Sizes(g.index)
			g.bytesInRow += float64(size) / float64(g.rows)
		}
	}
}

func (g *group) findCached() {
	for _, c := range g.columns {
		c.findCached()
	}
}

// narrow unmarks the blocks that can have no wanted row, and returns the conditions that are left to test.
func (g *group) narrow() (active []*condition, _ error) {
	searched := false
	if g.task.Deletes.empty() {
		g.findCached()
		searched = g.searchKeys()
	}
	for _, c := range g.columns {
		if c.isStored() && (c.cached == nil || !searched) {
			c.pages = c.projection.Open(g.index, &g.source, g.task.scanner.q.Memory)
		}
	}
	if active = g.active(); searched {
		return active, nil
	}
	if g.refutedByBlooms(active) {
		clear(g.live)
		return nil, nil
	}
	if err := g.fetchIndexes(active); err != nil {
		return nil, err
	}
	return active, g.pruneByPages(active, g.live)
}

// searchKeys settles a condition by binary search, if it equates a cached column that is in order with a constant.
func (g *group) searchKeys() bool {
	s := g.task.scanner
	for i, number := range g.conditions {
		c := s.conditions[number]
		if !s.q.Settings.UsePruning || !c.IsCall("equals") || c.Args[0].Kind != expr.Ref || c.Args[1].Kind != expr.Constant || g.columns[c.inputs[0]].cached == nil {
			continue
		}
		if first, end, ok := g.columns[c.inputs[0]].cached.Search(nil, c.Args[1].Value); ok {
			g.first, g.end, g.conditions = first, end, slices.Concat(g.conditions[:i], g.conditions[i+1:])
			for block := range g.live {
				g.live[block] = max(first, block*blockRows) < min(end, (block+1)*blockRows)
			}
			return true
		}
	}
	return false
}

// pageBounds returns the bounds and first rows of a column's pages, or of its blocks in the cache. They are nil where the
// pages have none, or finding them would cost a read of the whole column.
func (g *group) pageBounds(position int) (*prune.Bounds, []int, error) {
	c := g.columns[position]
	if c.cached != nil && c.cached.Bounds() != nil {
		starts := make([]int, g.blocks()+1)
		for block := range starts {
			starts[block] = block * blockRows
		}
		return c.cached.Bounds(), starts, nil
	}
	if c.pages == nil || g.blocks() < 2 || c.typ.IsContainer() {
		return nil, nil, nil
	}
	if extents, ok := c.pages.IndexExtents(); g.source.remote && !ok {
		return nil, nil, nil
	} else if err := g.source.fetch(extents); err != nil {
		return nil, nil, err
	}
	return c.pages.PageBounds()
}

// pruneByPages unmarks the blocks in which the statistics of pages refute a condition.
func (g *group) pruneByPages(conditions []*condition, live []bool) error {
	for _, c := range conditions {
		for _, position := range c.inputs {
			bounds, rows, err := g.pageBounds(position)
			if err != nil {
				return err
			}
			if bounds == nil {
				continue
			}
			wanted := make([]bool, len(live))
			for page, outcomes := range c.pruner().Judge(oneColumn{position, bounds}) {
				for block := rows[page] / blockRows; outcomes.Possible() && block*blockRows < min(rows[page+1], g.rows); block++ {
					wanted[block] = true
				}
			}
			for block := range live {
				live[block] = live[block] && wanted[block]
			}
		}
	}
	return nil
}

// chooseDirection reads backward if the last page sorts before the first in the order that the consumer wants.
func (g *group) chooseDirection() error {
	s := g.task.scanner
	repeated := func(c *groupColumn) bool { return c.pages != nil && c.pages.Repeated() }
	if s.Order == nil || s.WholeSplits || !s.q.Settings.UsePruning || slices.ContainsFunc(g.columns, repeated) {
		return nil
	}
	bounds, _, err := g.pageBounds(positionOf(&s.Request, s.Order.Column))
	g.backward = bounds != nil && prune.Order(bounds, len(bounds.Facts)-1, bounds, 0, s.Order.Descending) < 0
	return err
}

func (g *group) close() { g.source.close() }
