package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"floegate/exec/fault"
	"floegate/exec/vector"
	"floegate/tablefuncs/parquet/kernels"
)

// slack is the room after a buffer that lets decoders move whole registers.
const slack = 64

// codecs fill a buffer of the size that the page's header states, and return how much they wrote.
var codecs = map[format.CompressionCodec]func(out, in []byte) (int, error){
	format.Snappy: decodeSnappy,
	format.Gzip:   decodeGzip,
	format.Brotli: func(out, in []byte) (int, error) { return io.ReadFull(brotli.NewReader(bytes.NewReader(in)), out) },
	format.Lz4:    decodeLegacyLZ4,
	format.Zstd:   decodeZstd,
	format.Lz4Raw: func(out, in []byte) (int, error) { return lz4.UncompressBlock(in, out) },
}

func decompress(a *vector.Arena, codec format.CompressionCodec, in []byte, size int) ([]byte, error) {
	if codec == format.Uncompressed {
		return in, nil
	}
	decode := codecs[codec]
	if decode == nil {
		return nil, fault.NotImplemented.Errorf("Parquet's %s compression is not supported", codec)
	}
	out := vector.Alloc[byte](a, size+slack)[:size]
	if size == 0 {
		return out, nil
	}
	written, err := decode(out, in)
	if err == nil && written != size {
		err = errWrongSize
	}
	if err != nil {
		return nil, corrupt("cannot decompress a page with %s: %v", codec, err)
	}
	return out, nil
}

var errWrongSize = errors.New("its size differs from the header's")

func decodeSnappy(out, in []byte) (int, error) {
	size, header := binary.Uvarint(in)
	switch {
	case header <= 0 || size != uint64(len(out)):
		return 0, errWrongSize
	case !kernels.Accelerated():
		decoded, err := s2.Decode(out, in)
		return len(decoded), err
	case !kernels.DecodeSnappy(out, in[header:]):
		return 0, s2.ErrCorrupt
	}
	return len(out), nil
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderLowmem(false))
})

func decodeZstd(out, in []byte) (int, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return 0, err
	}
	decoded, err := decoder.DecodeAll(in, out[:0])
	return copy(out, decoded) + max(len(decoded)-len(out), 0), err // a copy onto itself costs nothing
}

var gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}

func decodeGzip(out, in []byte) (int, error) {
	reader := gzipReaders.Get().(*gzip.Reader)
	defer gzipReaders.Put(reader)
	if err := reader.Reset(bytes.NewReader(in)); err != nil {
		return 0, err
	}
	return io.ReadFull(reader, out)
}

// decodeLegacyLZ4 reads Hadoop's frames or, as some writers meant by the same name, a bare block.
func decodeLegacyLZ4(out, in []byte) (int, error) {
	const frameHeader = 8
	written, rest := 0, in
	for len(rest) >= frameHeader {
		size, stored := int(binary.BigEndian.Uint32(rest)), int(binary.BigEndian.Uint32(rest[4:]))
		if stored > len(rest)-frameHeader || size > len(out)-written {
			break
		}
		if n, err := lz4.UncompressBlock(rest[frameHeader:][:stored], out[written:][:size]); err != nil || n != size {
			break
		}
		written, rest = written+size, rest[frameHeader+stored:]
	}
	if len(rest) == 0 && written == len(out) {
		return written, nil
	}
	return lz4.UncompressBlock(in, out)
}
