package parquet

import (
	"bytes"
	"slices"

	"floegate/exec/simd"
	"floegate/exec/vector"
)

// leafReader keeps the decoded pages that the rows in hand lie in.
type leafReader struct {
	*leafColumn
	located     *pageTable
	held, spare []*page
	pieces      []*vector.Vector
	// The next row of a leaf that keeps its levels starts here.
	cursor struct{ row, page, entry, slot int }
}

func (r *leafReader) locate() (err error) {
	if r.located == nil {
		r.located, err = r.table(false)
	}
	return err
}

// keepPages frees all pages but those from first to last.
func (r *leafReader) keepPages(first, last int) {
	r.held = slices.DeleteFunc(r.held, func(p *page) bool {
		unused := p.index < first || p.index > last
		if unused {
			r.spare = append(r.spare, p)
		}
		return unused
	})
}

func (r *leafReader) page(index int) (*page, error) {
	for _, p := range slices.Backward(r.held) {
		if p.index == index {
			return p, nil
		}
	}
	if len(r.spare) == 0 {
		r.spare = append(r.spare, new(page))
	}
	p := r.spare[len(r.spare)-1]
	p.arena.Reset()
	if err := r.decodePage(p, r.located.extents[index]); err != nil {
		return nil, err
	}
	p.index, r.held, r.spare = index, append(r.held, p), r.spare[:len(r.spare)-1]
	return p, nil
}

// readValues reads a leaf outside any list. See Reader.Read.
func (r *leafReader) readValues(a *vector.Arena, from, to int, selection []uint32) (*vector.Vector, error) {
	if err := r.locate(); err != nil {
		return nil, err
	}
	t := r.located
	first, last := t.pageOf(from), t.pageOf(to-1)
	r.keepPages(first, last)
	r.pieces = r.pieces[:0]
	for index := first; index <= last; index++ {
		start, end := t.rows[index], min(t.rows[index+1], to)
		count, _ := slices.BinarySearch(selection, uint32(end-from))
		if selection != nil && count == 0 {
			continue
		}
		p, err := r.page(index)
		if err != nil {
			return nil, err
		}
		if p.values.Len != t.rows[index+1]-start {
			return nil, corrupt("a page's rows differ from what the index says")
		}
		if selection == nil {
			r.pieces = append(r.pieces, p.values.Slice(a, max(from-start, 0), end-start))
			continue
		}
		rows := vector.Alloc[uint32](a, count)
		simd.Widen(rows, selection[:count], uint32(from-start))
		r.pieces, selection = append(r.pieces, p.values.Take(a, rows)), selection[count:]
	}
	return concatenate(a, r.pieces), nil
}

// readRun reads the entries of rows from to to-1.
func (r *leafReader) readRun(a *vector.Arena, from, to int) (out run, err error) {
	if !r.keepsLevels {
		out.values, err = r.readValues(a, from, to, nil)
		return out, err
	}
	if err := r.seek(a, from); err != nil {
		return out, err
	}
	r.keepPages(r.cursor.page, r.cursor.page)
	r.pieces = r.pieces[:0]
	var definitions, repetitions [][]uint8
	err = r.advance(a, to, func(piece run) {
		r.pieces = append(r.pieces, piece.values)
		definitions, repetitions = append(definitions, piece.definitions), append(repetitions, piece.repetitions)
	})
	if err != nil {
		return out, err
	}
	return run{concatenate(a, r.pieces), join(a, definitions), join(a, repetitions)}, nil
}

// seek moves the cursor to a row. Without an offset index, that means decoding all the pages on the way.
func (r *leafReader) seek(a *vector.Arena, row int) error {
	if err := r.locate(); err != nil {
		return err
	}
	c, startPage, startRow := &r.cursor, 0, 0
	if t := r.located; t.rows != nil {
		startPage = t.pageOf(row)
		startRow = t.rows[startPage]
	}
	if row < c.row || startRow > c.row {
		c.row, c.page, c.entry, c.slot = startRow, startPage, 0, 0
	}
	if row == c.row {
		return nil
	}
	return r.advance(a, row, func(run) { r.keepPages(c.page, c.page) })
}

// advance visits the entries between the cursor and the start of a row, page by page.
func (r *leafReader) advance(a *vector.Arena, to int, visit func(run)) error {
	c, t := &r.cursor, r.located
	for ; c.page < len(t.extents); c.page, c.entry, c.slot = c.page+1, 0, 0 {
		if t.rows != nil && c.row == to && c.entry == 0 {
			return nil // a page in an index starts a row
		}
		p, err := r.page(c.page)
		if err != nil {
			return err
		}
		entries, rows := skipRows(p.repetitions[c.entry:], to-c.row)
		end := c.entry + entries
		slots := simd.Count(atLeast(a, p.definitions[c.entry:end], r.levels.slot))
		visit(run{p.values.Slice(a, c.slot, c.slot+slots), p.definitions[c.entry:end], p.repetitions[c.entry:end]})
		c.row, c.entry, c.slot = c.row+rows, end, c.slot+slots
		if end < len(p.repetitions) {
			return nil
		}
	}
	if c.row < to {
		return corrupt("the column has fewer rows than its row group")
	}
	return nil
}

// skipRows passes the starts of up to that many rows, and stops before the next start.
func skipRows(repetitions []uint8, wanted int) (entries, rows int) {
	for rows < wanted && entries < len(repetitions) {
		end := min(entries+wanted-rows, len(repetitions)) // which cannot hold too many
		rows += bytes.Count(repetitions[entries:end], []byte{0})
		entries = end
	}
	if rest := bytes.IndexByte(repetitions[entries:], 0); rest >= 0 {
		return entries + rest, rows
	}
	return len(repetitions), rows
}
