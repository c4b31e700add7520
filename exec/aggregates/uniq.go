package aggregates

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/bits"
	"strings"
	"unsafe"

	"github.com/go-faster/city"

	"floegate/exec/fault"
	"floegate/exec/functions"
	"floegate/exec/functions/scalar"
	"floegate/exec/hashing"
	"floegate/exec/memory"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Each estimate starts as a set of hashes, and so is exact while it is small. Beyond a limit, uniq keeps only the hashes
// whose lowest bits are zero, and the others turn into HyperLogLog registers. The hashes are ClickHouse's, and no result
// depends on the order of rows.
func init() {
	add := func(name, doc string, maxParams int, bind binder) {
		Register(Function{Name: name, Doc: doc, MinArgs: 1, MaxArgs: functions.Many, MaxParams: maxParams, NeverNull: !strings.HasPrefix(name, "uniqCombined"), Bind: bind.withQuery})
	}
	add("uniq", "Estimates the distinct values from a sample of 65,536 hashes.", 0, func([]*vector.Vector, []*types.Type) (Bound, error) {
		return estimator[uint32](0), nil
	})
	add("uniqCombined", "Estimates the distinct values by HyperLogLog, with 2^17 registers or as the parameter says.", 1, bindHyperLogLog(17, false))
	add("uniqCombined64", "Is uniqCombined with 64-bit hashes for every type.", 1, bindHyperLogLog(17, true))
	add("uniqHLL12", "Is uniqCombined(12).", 0, bindHyperLogLog(12, false))
}

func bindHyperLogLog(usual int, wide bool) binder {
	return func(params []*vector.Vector, args []*types.Type) (Bound, error) {
		precision, err := sizeParameter(params, 0, usual)
		switch {
		case err != nil || precision < 12 || precision > 20:
			return Bound{}, fault.ArgumentOutOfBound.Errorf("the precision must be from 12 to 20")
		case wide || args[0].IsString():
			return estimator[uint64](precision), nil
		}
		return estimator[uint32](precision), nil
	}
}

// sketch is one group's part of an estimates' cells.
type sketch struct {
	start, size, count uint32
	// level is how many low bits a sampled hash must have zero, or 1 once the cells hold registers.
	level   uint8
	hasZero bool // which the cells cannot hold
}

type estimates[H uint32 | uint64] struct {
	// precision is the base-2 logarithm of the number of registers, or 0 for sampling.
	precision int
	account   *memory.Account
	sketches  []sketch
	cells     []H
	// free lists the starts of unused parts by the logarithm of their size.
	free [32][]uint32

	base       *vector.Vector
	baseHashes []uint64
}

// partialSketch is a level and then hashes or registers.
var partialSketch = types.TupleOf(scalar.UInt8, scalar.String)

func estimator[H uint32 | uint64](precision int) Bound {
	return Bound{Type: scalar.UInt64, Partial: partialSketch, Encoded: true, New: func(account *memory.Account) State {
		return &estimates[H]{precision: precision, account: account}
	}}
}

func (e *estimates[H]) Resize(groups int) { e.sketches = memory.Extend(e.account, e.sketches, groups) }

func mix(x uint64) uint64 {
	x = (x ^ x>>33) * 0xff51afd7ed558ccd
	x = (x ^ x>>33) * 0xc4ceb9fe1a85ec53
	return x ^ x>>33
}

func (e *estimates[H]) hashes(a *vector.Arena, args []*vector.Vector) []uint64 {
	v := args[0]
	if len(args) > 1 || v.Type.IsContainer() || v.Type.Layout() == types.I128 {
		return hashing.Hash(a, args, 0)
	}
	out := vector.Alloc[uint64](a, v.Len)
	if v.Encoding == vector.Dictionary && (v.Base == e.base || v.Base.Len <= 4*v.Len) {
		if v.Base != e.base {
			e.base, e.baseHashes = v.Base, e.hashes(nil, []*vector.Vector{v.Base})
		}
		simd.Gather(out, e.baseHashes, v.Codes)
		return out
	}
	if v = v.Unwrap(a); v.Type.Layout() != types.Bytes {
		for row, word := range hashing.Words(a, v) {
			out[row] = mix(word)
		}
		return out
	}
	for row := range out {
		if out[row] = city.CH64(v.Bytes(row)); e.precision == 0 {
			out[row] = mix(out[row])
		}
	}
	return out
}

func (e *estimates[H]) Update(a *vector.Arena, groups Groups, args []*vector.Vector) error {
	hashes := e.hashes(a, args)
	if only := &e.sketches[groups.Only]; groups.IDs == nil && e.precision > 0 && only.level > 0 {
		raiseRegisters[H](memory.Cast[uint8](e.cellsOf(only)), hashes)
		return nil
	}
	ids := groups.Each(a)
	for row, hash := range hashes {
		if s := &e.sketches[ids[row]]; e.precision > 0 || hash&(1<<s.level-1) == 0 {
			e.add(s, H(hash))
		}
	}
	return nil
}

// raiseRegisters has each hash's low bits choose a register, which keeps the longest run of zeros seen above them.
func raiseRegisters[H uint32 | uint64](registers []uint8, hashes []uint64) {
	precision := bits.TrailingZeros(uint(len(registers))) & 63
	slots, stop := uint64(len(registers)-1), uint64(1)<<(8*int(unsafe.Sizeof(H(0)))-precision)
	for _, hash := range hashes {
		if rank := uint8(bits.TrailingZeros64(hash>>precision|stop)) + 1; rank > registers[hash&slots] {
			registers[hash&slots] = rank
		}
	}
}

func (e *estimates[H]) cellsOf(s *sketch) []H { return e.cells[s.start:][:s.size] }

func (e *estimates[H]) add(s *sketch, hash H) {
	switch {
	case e.precision > 0 && s.level > 0:
		raiseRegisters[H](memory.Cast[uint8](e.cellsOf(s)), []uint64{uint64(hash)})
		return
	case hash&(1<<s.level-1) != 0:
		return
	case hash == 0:
		s.count, s.hasZero = s.count+uint32(simd.Bit(!s.hasZero)), true
	default:
		if 2*s.count >= s.size && s.count < e.limit() || s.size == 0 {
			e.rebuild(s, s.level, max(2*s.size, 4))
		}
		cells := e.cellsOf(s)
		at := uint32(hash>>15) & (s.size - 1)
		for ; cells[at] != 0; at = (at + 1) & (s.size - 1) {
			if cells[at] == hash {
				return
			}
		}
		cells[at] = hash
		s.count++
	}
	if s.count > e.limit() {
		e.raise(s, s.level+1)
	}
}

func (e *estimates[H]) limit() uint32 {
	if e.precision == 0 {
		return 1 << 16
	}
	return 1 << (e.precision - 2) / uint32(unsafe.Sizeof(H(0)))
}

func (e *estimates[H]) raise(s *sketch, level uint8) {
	if e.precision > 0 {
		e.rebuild(s, level, 4*e.limit())
	} else {
		e.rebuild(s, level, max(s.size, 4))
	}
}

// rebuild moves a set's hashes to new cells.
func (e *estimates[H]) rebuild(s *sketch, level uint8, size uint32) {
	old, free := *s, &e.free[bits.Len32(size)]
	*s = sketch{start: uint32(len(e.cells)), size: size, level: level}
	if last := len(*free) - 1; last >= 0 {
		s.start, *free = (*free)[last], (*free)[:last]
		clear(e.cellsOf(s))
	} else if len(e.cells) > math.MaxUint32-int(size) {
		panic(fault.MemoryLimitExceeded.Errorf("the states of uniq exceed 2^32 hashes"))
	} else {
		e.cells = memory.Extend(e.account, e.cells, len(e.cells)+int(size))
	}
	if old.hasZero {
		e.add(s, 0)
	}
	for i := range old.size { // adding may move the cells
		if hash := e.cells[old.start+i]; hash != 0 {
			e.add(s, hash)
		}
	}
	if old.size > 0 {
		e.free[bits.Len32(old.size)] = append(e.free[bits.Len32(old.size)], old.start)
	}
}

func (e *estimates[H]) Export(_ *vector.Arena, groups []uint32) *vector.Vector {
	out := vector.NewBuilder(partialSketch, nil)
	var kept []H
	for _, group := range groups {
		s := &e.sketches[group]
		kept = append(kept[:0], make([]H, simd.Bit(s.hasZero))...)
		for _, cell := range e.cellsOf(s) {
			if cell != 0 || e.precision > 0 && s.level > 0 {
				kept = append(kept, cell)
			}
		}
		out.Child(0).AppendInt(int64(s.level))
		out.Child(1).AppendBytes(memory.Cast[byte](kept))
		out.EndNested()
	}
	return out.Vector()
}

func (e *estimates[H]) Merge(a *vector.Arena, groups []uint32, partial *vector.Vector) error {
	for row, group := range groups {
		s, level, data := &e.sketches[group], partial.Children[0].Data[row], partial.Children[1].Bytes(row)
		if level > s.level {
			e.raise(s, level)
		}
		if e.precision > 0 && level > 0 {
			for i, registers := 0, memory.Cast[uint8](e.cellsOf(s)); i < len(data); i++ {
				registers[i] = max(registers[i], data[i])
			}
			continue
		}
		aligned := vector.Alloc[H](a, len(data)/int(unsafe.Sizeof(H(0))))
		copy(memory.Cast[byte](aligned), data)
		// Hashes come in the order of their cells, and would pile up at the start of a smaller table.
		if needed := uint32(2) << bits.Len(uint(len(aligned))); len(aligned) > 8 && s.size < min(needed, 2*e.limit()) {
			e.rebuild(s, s.level, min(needed, 2*e.limit()))
		}
		for _, hash := range aligned {
			e.add(s, hash)
		}
	}
	return nil
}

func (e *estimates[H]) Result(a *vector.Arena, groups []uint32) (*vector.Vector, error) {
	result, out := vector.Make[uint64](a, scalar.UInt64, len(groups))
	for i, group := range groups {
		switch s := &e.sketches[group]; {
		case s.level == 0:
			out[i] = uint64(s.count)
		case e.precision == 0:
			out[i] = estimateFromSample(uint64(s.count), s.level)
		default:
			out[i] = estimateFromRegisters(memory.Cast[uint8](e.cellsOf(s)))
		}
	}
	return result, nil
}

// estimateFromSample fills the unknown low bits pseudo-randomly, and corrects for collisions among 2^32 hashes.
func estimateFromSample(count uint64, level uint8) uint64 {
	noise := ^crc32.Checksum(binary.LittleEndian.AppendUint64(nil, count), crc32.MakeTable(crc32.Castagnoli))
	hashes := float64(min(count<<level+uint64(noise)&(1<<level-1), math.MaxUint32))
	return uint64(math.Round(0x1p32 * (math.Log(0x1p32) - math.Log(0x1p32-hashes))))
}

// estimateFromRegisters counts the empty registers while HyperLogLog's own estimate would be biased. With many registers that count
// stays the more accurate for longer.
func estimateFromRegisters(registers []uint8) uint64 {
	var sum, empty float64
	for _, rank := range registers {
		sum, empty = sum+1/float64(uint64(1)<<rank), empty+float64(simd.Bit(rank == 0))
	}
	m := float64(len(registers))
	estimate := 0.7213 / (1 + 1.079/m) * m * m / sum
	if (estimate <= 2.5*m || estimate <= 4*m && m >= 1<<17) && empty > 0 {
		estimate = m * math.Log(m/empty)
	}
	return uint64(math.Round(estimate))
}
