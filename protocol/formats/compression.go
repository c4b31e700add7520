package formats

import (
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"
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
	"xz":      func(w io.Writer) Compressor { return &xzStreams{to: w} },
	"br":      func(w io.Writer) Compressor { return brotli.NewWriterLevel(w, 1) },
}

// xzStreams flushes by ending a stream, which the format allows another to follow.
type xzStreams struct {
	to     io.Writer
	stream *xz.Writer
}

func (x *xzStreams) Write(data []byte) (_ int, err error) {
	if x.stream == nil {
		if x.stream, err = xz.NewWriter(x.to); err != nil {
			return 0, err
		}
	}
	return x.stream.Write(data)
}

func (x *xzStreams) Flush() error {
	if _, err := x.Write(nil); err != nil { // even no data needs a stream
		return err
	}
	defer func() { x.stream = nil }()
	return x.stream.Close()
}

func (x *xzStreams) Close() error { return x.Flush() }

// must takes the results of a constructor that fails only for bad options.
func must[T Compressor](w T, err error) Compressor {
	if err != nil {
		panic(err)
	}
	return w
}
