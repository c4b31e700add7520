// Package hashing numbers distinct keys. It is the one hash table behind GROUP BY, DISTINCT, joins, IN and windows.
//
// A key of several columns is numbered a column at a time: each step looks up the pair of the column's value and the
// number so far. Strings are first numbered on their own. So there are only two tables, one of words and one of bytes,
// neither holds a pointer, and small ranges at any step become a plain array.
package hashing

import (
	"math"
	"slices"

	"floegate/exec/memory"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Missing is the number that Find gives a key that is not in the table.
const Missing = math.MaxUint32

// Table gives each distinct key the next number from 0, in order of appearance. NULL is a key like any other.
type Table struct {
	steps    []step
	account  *memory.Account
	inserter *Cursor
	lookedUp *sharedMemo // once it is frozen
}

// step adds one column to the key.
type step struct {
	column int
	typ    *types.Type
	values *bytesTable // unless the column's values fit a word
	pairs  *wordTable  // unless this is the first step and values is enough
}

// New returns an empty table for keys of one or more columns.
func New(keys []*types.Type, account *memory.Account) *Table {
	t := &Table{account: account}
	for column, typ := range keys {
		t.steps = append(t.steps, step{column: column, typ: typ})
	}
	// The widest integers go last, where they need no table of their own.
	slices.SortStableFunc(t.steps, func(a, b step) int { return wordWidth(a.typ) - wordWidth(b.typ) })
	for i := range t.steps {
		s := &t.steps[i]
		if wordWidth(s.typ) == 0 {
			s.values = newBytesTable(s.typ, account)
		}
		if i > 0 || s.values == nil {
			s.pairs = &wordTable{account: account}
		}
	}
	t.inserter = t.newCursor(true)
	return t
}

func wordWidth(t *types.Type) int { return t.Layout().Width() % 16 }

// Len returns the number of distinct keys.
func (t *Table) Len() int {
	last := t.steps[len(t.steps)-1]
	if last.pairs == nil {
		return last.values.keys.Len()
	}
	return len(last.pairs.words)
}

// IsDense reports whether every large part of the table is an array, which stays fast at sizes where a hash table
// would not.
func (t *Table) IsDense() bool {
	return !slices.ContainsFunc(t.steps, func(s step) bool {
		return s.values != nil && s.values.keys.Len() > cachedKeys || s.pairs != nil && s.pairs.slots != nil && len(s.pairs.words) > cachedKeys
	})
}

// Insert returns the number of each row's key, adding the new ones. Columns must have the table's layouts.
func (t *Table) Insert(a *vector.Arena, keys []*vector.Vector) []uint32 {
	return t.inserter.Find(a, keys)
}

// Sizes returns how many keys each step has.
func (t *Table) Sizes() []int {
	sizes := make([]int, 0, 2*len(t.steps))
	for _, s := range t.steps {
		if s.values != nil {
			sizes = append(sizes, s.values.keys.Len())
		}
		if s.pairs != nil {
			sizes = append(sizes, len(s.pairs.words))
		}
	}
	return sizes
}

// Expect spares an empty table from growing to the Sizes of a similar one.
func (t *Table) Expect(sizes []int) {
	for _, s := range t.steps {
		if s.values != nil {
			s.values.resize(sizes[0] + probeBatch)
			sizes = sizes[1:]
		}
		if s.pairs != nil {
			s.pairs.expected, sizes = sizes[0]+probeBatch, sizes[1:]
		}
	}
}

// Freeze prepares a complete table for many look-ups, most of which may miss.
func (t *Table) Freeze() {
	t.lookedUp = &sharedMemo{account: t.account}
	for _, s := range t.steps {
		if s.pairs != nil {
			s.pairs.buildBloomFilter()
		}
	}
}

// Keys returns the keys with the given numbers. They share memory with the table.
func (t *Table) Keys(a *vector.Arena, ids []uint32) []*vector.Vector {
	keys := make([]*vector.Vector, len(t.steps))
	for _, s := range slices.Backward(t.steps) {
		if s.pairs == nil {
			keys[s.column] = s.values.stored().Take(a, ids)
			break
		}
		words := vector.Alloc[uint64](a, len(ids))
		simd.Gather(words, s.pairs.words, ids)
		earlier, nulls := vector.Zeros[uint32](a, len(ids)), []uint8(nil)
		if s.pairs.tags != nil {
			nulls = vector.Alloc[uint8](a, len(ids))
			for i, id := range ids {
				earlier[i], nulls[i] = s.pairs.tags[id]>>1, uint8(s.pairs.tags[id]&1)
			}
		}
		if s.values != nil {
			keys[s.column] = s.values.stored().Take(a, vector.Values[uint32](fromWords(a, types.Of(types.UInt32), words)))
		} else if keys[s.column] = fromWords(a, s.typ, words); s.typ.Nullable {
			keys[s.column].Nulls = nulls
		}
		ids = earlier
	}
	return keys
}

// Values returns all the keys of a table of one column, by number. It copies none that are strings or 8 bytes wide,
// so in a table without an account the result is cheap, and outlives later inserts.
func (t *Table) Values() *vector.Vector {
	switch s := t.steps[0]; {
	case s.values != nil:
		return s.values.stored()
	case s.pairs.tags == nil:
		return fromWords(nil, s.typ, s.pairs.words)
	}
	return t.Keys(nil, vector.Sequence(nil, 0, t.Len()))[0]
}

// Cursor looks up keys in a table that no longer changes. Each goroutine needs its own.
type Cursor struct {
	table   *Table
	inserts bool
	whole   codeMemo
	columns []codeMemo
	short   []shortMemo
}

// Cursor returns a new cursor.
func (t *Table) Cursor() *Cursor { return t.newCursor(false) }

func (t *Table) newCursor(inserts bool) *Cursor {
	memo := codeMemo{account: t.account, eager: !inserts}
	return &Cursor{t, inserts, memo, slices.Repeat([]codeMemo{memo}, len(t.steps)), make([]shortMemo, len(t.steps))}
}

// Find returns the number of each row's key, or Missing.
func (c *Cursor) Find(a *vector.Arena, keys []*vector.Vector) []uint32 {
	if len(keys) == 1 && c.table.lookedUp.serves(keys[0]) {
		return c.table.lookedUp.find(a, keys[0], c.findFlat)
	}
	if len(keys) == 1 {
		return c.whole.find(a, keys, c.findFlat)
	}
	return c.whole.find(a, keys, c.findByColumn)
}

func (c *Cursor) findFlat(a *vector.Arena, keys []*vector.Vector) []uint32 {
	return c.findByColumn(a, []*vector.Vector{keys[0].Unwrap(a)})
}

func (c *Cursor) findByColumn(a *vector.Arena, keys []*vector.Vector) (ids []uint32) {
	for _, s := range c.table.steps {
		column := keys[s.column]
		if s.values != nil {
			numbers := c.columns[s.column].find(a, keys[s.column:][:1], func(a *vector.Arena, one []*vector.Vector) []uint32 {
				return c.short[s.column].find(a, s.values, one[0].Unwrap(a), c.inserts)
			})
			if s.pairs == nil {
				ids = numbers
				continue
			}
			column = vector.Of(types.Of(types.UInt32), numbers...)
		}
		column = column.Unwrap(a)
		words, tags := Words(a, column), tagsOf(a, ids, column.Nulls)
		ids = vector.Alloc[uint32](a, column.Len)
		if c.inserts {
			s.pairs.insert(ids, words, tags)
		} else {
			s.pairs.find(ids, words, tags)
		}
	}
	return ids
}

// tagsOf packs the numbers so far and a NULL flag. It returns nil if all tags are 0.
func tagsOf(a *vector.Arena, ids []uint32, nulls []uint8) []uint32 {
	if ids == nil && (nulls == nil || !simd.Any(nulls)) {
		return nil
	}
	tags := vector.Zeros[uint32](a, max(len(ids), len(nulls)))
	if nulls != nil {
		simd.Widen(tags, nulls, 0)
	}
	simd.AddScaled(tags[:len(ids)], tags, ids, 2)
	return tags
}
