//go:build !amd64

package kernels

import "floegate/exec/types"

const accelerated = false

func bulkCodes([]uint32, []byte, uint) (done, used int, highest uint32) { return 0, 0, 0 }

func bulkLevels([]uint8, []byte, uint) (done, used int) { return 0, 0 }

func bulkSpread[T types.Fixed](_, _ []T, _ []uint8, _ T) (rows, values int) { return 0, 0 }

func bulkCompact(_, _, _ []uint8) (done, kept int) { return 0, 0 }

func bulkOffsets([]uint32, []uint8, []uint8) (done, lists, elements int) { return 0, 0, 0 }

func bulkSnappy(_, _ []byte, written, read int) (int, int) { return written, read }
