package operators

import (
	"encoding/binary"
	"fmt"
	"os"
	"sync"

	"floegate/exec/fault"
	"floegate/exec/vector"
)

// SpillFile holds blocks that do not fit in memory. It is created on first use, in the system's temporary folder, and
// has no name there, so not even a crash leaves it behind. The zero value is ready, and it is safe for concurrent use.
type SpillFile struct {
	mu   sync.Mutex
	file *os.File
	size int64
}

type spilledBlock struct {
	file          *os.File
	offset        int64
	size          int
	rows, columns int
}

func (s *SpillFile) reserve(size int) (offset int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "floegate-spill-"); err != nil {
			return 0, err
		}
		if err = os.Remove(s.file.Name()); err != nil {
			return 0, err
		}
	}
	s.size += int64(size)
	return s.size - int64(size), nil
}

func (s *SpillFile) write(block vector.Block) (spilledBlock, error) {
	var data []byte
	for _, column := range block.Columns {
		encoded, _ := column.MarshalBinary() // which cannot fail
		data = append(binary.LittleEndian.AppendUint64(data, uint64(len(encoded))), encoded...)
	}
	offset, err := s.reserve(len(data))
	if err == nil {
		_, err = s.file.WriteAt(data, offset)
	}
	if err != nil {
		return spilledBlock{}, fault.CannotWriteToFileDescriptor.Errorf("cannot spill to disk: %w", err)
	}
	return spilledBlock{s.file, offset, len(data), block.Rows, len(block.Columns)}, nil
}

// Close frees the disk space.
func (s *SpillFile) Close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is wanted any more
	}
}

func (b spilledBlock) read() (vector.Block, error) {
	data, block := make([]byte, b.size), vector.Block{Rows: b.rows}
	_, err := b.file.ReadAt(data, b.offset)
	for i := 0; i < b.columns && err == nil; i++ {
		end := 8 + binary.LittleEndian.Uint64(data)
		block.Columns = append(block.Columns, new(vector.Vector))
		err, data = block.Columns[i].UnmarshalBinary(data[8:end]), data[end:]
	}
	if err != nil {
		return block, fmt.Errorf("cannot read spilled rows: %w", err)
	}
	return block, nil
}
