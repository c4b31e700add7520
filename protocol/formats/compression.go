package formats

import (
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// Compressor compresses a whole output. It starts no goroutine, so it may be dropped without being closed.
type Compressor interface {
	io.WriteCloser
	Flush() error
}

// Compressors has each at its fastest level, under its name in HTTP.
var Compressors = map[string]func(io.Writer) Compressor{
	"zstd": func(w io.Writer) Compressor {
		return must(zstd.NewWriter(w, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true)))
	},
	"lz4":     func(w io.Writer) Compressor { return lz4.NewWriter(w) },
	"gzip":    func(w io.Writer) Compressor { return must(gzip.NewWriterLevel(w, gzip.BestSpeed)) },
	"deflate": func(w io.Writer) Compressor { return must(zlib.NewWriterLevel(w, zlib.BestSpeed)) },
	"br":      func(w io.Writer) Compressor { return brotli.NewWriterLevel(w, 1) },
}

// must takes the results of a constructor that fails only for bad options.
func must[T Compressor](w T, err error) Compressor {
	if err != nil {
		panic(err)
	}
	return w
}
