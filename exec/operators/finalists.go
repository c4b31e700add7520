package operators

import (
	"math"
	"math/bits"
	"slices"

	"floegate/exec/hashing"
	"floegate/exec/memory"
	"floegate/exec/vector"
)

// judge takes the nominees of all nodes, and returns the encoded keys of those that may be leaders. A total is at least
// the parts that were nominated, and at most those and the shares of the other nodes.
func (c *contest) judge(nominees []byte) ([]byte, error) {
	var arena vector.Arena
	defer arena.Release()
	account := c.account.Child()
	defer account.Release()
	table := hashing.New(c.keyTypes, account)
	var known, excess []float64
	var shares float64
	err := (&vector.Codec{Types: append(c.keyTypes, partType, partType)}).Each(&arena, nominees, func(block vector.Block) error {
		if block.Rows == 0 {
			return nil
		}
		ids, share := table.Insert(&arena, block.Pick(c.keys).Columns), block.Columns[len(c.keys)+1].Float(0)
		known, excess, shares = memory.Extend(account, known, table.Len()), memory.Extend(account, excess, table.Len()), shares+share
		for row, part := range vector.Values[float64](block.Columns[len(c.keys)]) {
			known[ids[row]] += part
			excess[ids[row]] += part - share
		}
		return account.Check()
	})
	var lastLeader float64
	if slices.Sort(known); len(known) >= c.Count {
		lastLeader = known[len(known)-c.Count]
	}
	var chosen []uint32
	for id := range excess {
		if shares+excess[id] >= lastLeader*rounding {
			chosen = append(chosen, uint32(id))
		}
	}
	return new(vector.Codec).Encode(&arena, nil, vector.Block{Columns: table.Keys(&arena, chosen), Rows: len(chosen)}), err
}

// finalists are the only groups that a node must send.
type finalists struct {
	keys  []int
	table *hashing.Table
	// rough rules out most other groups without reading all of their keys.
	rough sieve
}

func (c *contest) newFinalists(verdict []byte) finalists {
	block, _ := (&vector.Codec{Types: c.keyTypes}).Decode(nil, verdict)
	f := finalists{c.keys, hashing.New(c.keyTypes, c.account), newSieve(block.Rows)}
	f.table.Insert(nil, block.Columns)
	for _, hash := range hashing.RoughSpread(nil, block.Columns) {
		f.rough.add(hash)
	}
	return f
}

// among returns the rows of a block that are finalists.
func (f finalists) among(a *vector.Arena, block vector.Block) vector.Block {
	block = f.rough.sift(a, block, hashing.RoughSpread(a, block.Pick(f.keys).Columns))
	var rows []uint32
	for row, id := range f.table.Cursor().Find(a, block.Pick(f.keys).Flatten(a).Columns) {
		if id != hashing.Missing {
			rows = append(rows, uint32(row))
		}
	}
	return block.Take(a, rows)
}

// leastPart returns this node's smallest part of any finalist if all are among its best groups, as is usual, or else 0.
func (f finalists) leastPart(best vector.Block) float64 {
	if best = f.among(nil, best); best.Rows < f.table.Len() {
		return 0
	}
	return slices.Min(append(vector.Values[float64](best.Columns[len(f.keys)]), math.Inf(1)))
}

// keeping returns a consumer that passes on the finalists.
func (f finalists) keeping(into Consumer) Consumer {
	return func(w *Worker) (vector.Emit, error) {
		emit, err := into(w)
		arena := w.Arena()
		return func(block vector.Block) error {
			arena.Reset()
			if block = f.among(arena, block); block.Rows == 0 {
				return nil
			}
			return emit(block)
		}, err
	}
}

// sieve has a bit for each range of hashes, and lets about one other key in five hundred through.
type sieve struct {
	bits  []uint64
	shift int
}

func newSieve(keys int) sieve {
	power := min(bits.Len(uint(keys))+8, 26)
	return sieve{make([]uint64, 1<<power/64), 32 - power}
}

func (s sieve) add(hash uint32) { s.bits[hash>>s.shift/64] |= 1 << (hash >> s.shift % 64) }

func (s sieve) sift(a *vector.Arena, block vector.Block, hashes []uint32) vector.Block {
	passes := vector.Alloc[uint8](a, block.Rows)
	for row, hash := range hashes {
		hash >>= s.shift & 31
		passes[row] = uint8(s.bits[hash/64] >> (hash % 64) & 1)
	}
	return block.Take(a, vector.Select(a, passes))
}
