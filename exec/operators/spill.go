package operators

import (
	"fmt"
	"os"
	"sync"

	"floegate/exec/fault"
	"floegate/exec/vector"
)

// spillFile holds blocks that do not fit in memory. It is created on first use, in the system's temporary folder, and
// has no name there, so not even a crash leaves it behind. The zero value is ready, and it is safe for concurrent use.
type spillFile struct {
	mu   sync.Mutex
	file *os.File
	size int64
}

type spilledBody struct {
	file   *os.File
	offset int64
	size   int
}

func (s *spillFile) reserve(size int) (offset int64, err error) {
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

func (s *spillFile) writeBlock(block vector.Block) (spilledBody, error) {
	var arena vector.Arena
	defer arena.Release()
	return s.write(new(vector.Codec).Encode(&arena, vector.Alloc[byte](&arena, block.EncodedSize())[:0], block))
}

func (s *spillFile) write(data []byte) (spilledBody, error) {
	offset, err := s.reserve(len(data))
	if err == nil {
		_, err = s.file.WriteAt(data, offset)
	}
	if err != nil {
		return spilledBody{}, fault.CannotWriteToFileDescriptor.Errorf("cannot spill to disk: %w", err)
	}
	return spilledBody{s.file, offset, len(data)}, nil
}

// Close frees the disk space.
func (s *spillFile) Close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is wanted any more
	}
}

func (b spilledBody) read(into []byte) error {
	if _, err := b.file.ReadAt(into, b.offset); err != nil {
		return fmt.Errorf("cannot read spilled rows: %w", err)
	}
	return nil
}
