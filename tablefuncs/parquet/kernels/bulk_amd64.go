package kernels

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"floegate/exec/memory"
	"floegate/exec/types"
)

var accelerated = cpu.X86.HasAVX2 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

// unpackPlan moves eight packed codes into the lanes of a register. Each half of the register is loaded on its own,
// the second from byte width/2.
type unpackPlan struct {
	shuffle [32]uint8
	shifts  [8]uint32
}

// widestUnpacked is the most bits that, after a shift of up to 7, still fit a lane.
const widestUnpacked = 25

var unpackPlans = func() (plans [widestUnpacked + 1]unpackPlan) {
	for width := range plans {
		for lane := range 8 {
			bit := lane*width - lane/4*(width/2)*8
			plans[width].shifts[lane] = uint32(bit % 8)
			for i := range 4 {
				plans[width].shuffle[4*lane+i] = uint8(bit/8 + i)
			}
		}
	}
	return plans
}()

// For each pattern of eight bits, in bytes: where its ones are, and how many ones come before each bit.
var onePositions, onesBefore = func() (positions, before [256][8]uint8) {
	for bits := range 256 {
		ones := uint8(0)
		for i := range 8 {
			before[bits][i] = ones
			if bits>>i&1 == 1 {
				positions[bits][ones] = uint8(i)
				ones++
			}
		}
	}
	return positions, before
}()

// The decoders stop before the first run that passes the end of out, or comes within a register of the end of data.

//go:noescape
func codesAVX2(out []uint32, data []byte, width uint, plan *unpackPlan) (done, used int, highest uint32)

//go:noescape
func levelsAVX2(out []uint8, data []byte, width uint, lanes uint64) (done, used int)

//go:noescape
func spread32AVX2(out, values []uint32, gaps []uint8, fill uint32, before *[256][8]uint8) (rows, used int)

//go:noescape
func spread64(out, values []uint64, gaps []uint8, fill uint64) (rows, used int)

//go:noescape
func compactAVX2(out, values, mask []uint8, positions *[256][8]uint8) (done, kept int)

//go:noescape
func offsetsAVX2(out []uint32, startsList, isElement []uint8, positions *[256][8]uint8) (done, lists, elements int)

func bulkCodes(out []uint32, data []byte, width uint) (done, used int, highest uint32) {
	if !accelerated || width > widestUnpacked || cap(out)-len(out) < Slack {
		return 0, 0, 0
	}
	return codesAVX2(out, data, width, &unpackPlans[width])
}

func bulkLevels(out []uint8, data []byte, width uint) (done, used int) {
	if !accelerated || width == 0 || width > 8 || cap(out)-len(out) < Slack {
		return 0, 0
	}
	return levelsAVX2(out, data, width, (1<<width-1)*0x0101010101010101)
}

func bulkSpread[T types.Fixed](out, values []T, gaps []uint8, fill T) (rows, used int) {
	switch gaps = gaps[:len(out)]; {
	case accelerated && unsafe.Sizeof(fill) == 4:
		return spread32AVX2(memory.Cast[uint32](out), memory.Cast[uint32](values), gaps, *(*uint32)(unsafe.Pointer(&fill)), &onesBefore)
	case accelerated && unsafe.Sizeof(fill) == 8:
		return spread64(memory.Cast[uint64](out), memory.Cast[uint64](values), gaps, *(*uint64)(unsafe.Pointer(&fill)))
	}
	return 0, 0
}

func bulkCompact(out, values, mask []uint8) (done, kept int) {
	if !accelerated {
		return 0, 0
	}
	return compactAVX2(out, values, mask[:len(values)], &onePositions)
}

func bulkOffsets(out []uint32, startsList, isElement []uint8) (done, lists, elements int) {
	if !accelerated {
		return 0, 0, 0
	}
	return offsetsAVX2(out, startsList, isElement[:len(startsList)], &onePositions)
}
