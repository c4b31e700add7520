package scan

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"floegate/exec/fault"
	"floegate/tablefuncs/cache"
	"floegate/tablefuncs/storage"
)

// DeletionVector locates a bitmap of deleted positions. Iceberg and Delta store it alike: its length, a magic number,
// a portable 64-bit Roaring bitmap and a checksum.
type DeletionVector struct {
	Place
	// Offset and Length span all four parts.
	Offset, Length int64
	// Inline, if set, is the magic number and the bitmap, and there is no file.
	Inline []byte
	// Cardinality is how many rows the table's metadata says it deletes.
	Cardinality int64
}

type positionSet struct{ *roaring64.Bitmap }

func (p positionSet) Size() int { return int(p.GetSizeInBytes()) }

const (
	portableMagic = 1681511377
	// framing is the length before a stored vector and the checksum after it.
	framing       = 8
	largestVector = 1 << 31
)

func (s *scanner) loadVector(v *DeletionVector) (positionSet, error) {
	if v.Inline != nil {
		return v.decode(v.Inline)
	}
	key, _ := s.key("deletion vector", v.Place)
	key.Part[1] = v.Offset
	set, err := cache.Load(s.ctx, s.caches.Metadata, key, func() (positionSet, error) { return s.readVector(v) })
	if err != nil {
		return set, fmt.Errorf("deletion vector in %s: %w", s.locate(v.Place), err)
	}
	return set, nil
}

func (s *scanner) readVector(v *DeletionVector) (set positionSet, err error) {
	if v.Length < framing || v.Length > largestVector || v.Offset < 0 {
		return set, fault.IncorrectData.Errorf("it claims %d bytes at offset %d", v.Length, v.Offset)
	}
	store, err := storage.Open(s.ctx, s.locate(v.Place))
	if err != nil {
		return set, err
	}
	file, err := store.Open(s.ctx, storage.Object{Path: v.Path, Size: -1})
	if err != nil {
		return set, err
	}
	defer file.Close()
	framed := make([]byte, v.Length)
	if err := file.ReadAt(s.ctx, framed, v.Offset); err != nil {
		return set, err
	}
	body, checksum := framed[4:len(framed)-4], framed[len(framed)-4:]
	if int(binary.BigEndian.Uint32(framed)) != len(body) || crc32.ChecksumIEEE(body) != binary.BigEndian.Uint32(checksum) {
		return set, fault.ChecksumDoesntMatch.Errorf("its length or checksum is wrong")
	}
	return v.decode(body)
}

func (v *DeletionVector) decode(body []byte) (positionSet, error) {
	set := positionSet{roaring64.New()}
	const header = 4 + 8 // the magic number and the count of 32-bit bitmaps
	if len(body) < header || binary.LittleEndian.Uint32(body) != portableMagic || binary.LittleEndian.Uint64(body[4:]) > uint64(len(body)) {
		return set, fault.IncorrectData.Errorf("a deletion vector is not a portable Roaring bitmap")
	}
	if _, err := set.ReadFrom(bytes.NewReader(body[4:])); err != nil {
		return set, fault.IncorrectData.Errorf("cannot decode a deletion vector: %w", err)
	}
	if found := int64(set.GetCardinality()); found != v.Cardinality {
		return set, fault.IncorrectData.Errorf("a deletion vector holds %d rows, not the %d that the table records", found, v.Cardinality)
	}
	return set, nil
}
