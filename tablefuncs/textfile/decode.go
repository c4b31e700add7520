package textfile

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"io"
	"path"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding/unicode"

	"floegate/exec/fault"
)

type decompressor func(io.Reader) (io.ReadCloser, error)

func unclosed[R io.Reader](open func(io.Reader) R) decompressor {
	return func(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(open(r)), nil }
}

// decompressors are known by the name of a method, which is also an extension.
var decompressors = map[string]decompressor{
	"none":    unclosed(func(r io.Reader) io.Reader { return r }),
	"gzip":    func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) },
	"deflate": zlib.NewReader,
	"brotli":  unclosed(brotli.NewReader),
	"lz4":     unclosed(lz4.NewReader),
	"bz2":     unclosed(bzip2.NewReader),
	"snappy":  unclosed(func(r io.Reader) io.Reader { return s2.NewReader(r) }),
	"xz": func(r io.Reader) (io.ReadCloser, error) {
		reader, err := xz.NewReader(r)
		return io.NopCloser(reader), err
	},
	"zstd": func(r io.Reader) (io.ReadCloser, error) {
		reader, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		return reader.IOReadCloser(), nil
	},
}

var methodAliases = map[string]string{"gz": "gzip", "br": "brotli", "zst": "zstd", "lzma": "xz"}

func findDecompressor(name string) decompressor {
	name = strings.ToLower(name)
	if method, isAlias := methodAliases[name]; isAlias {
		name = method
	}
	return decompressors[name]
}

// IsCompression reports whether a name is that of a compression method.
func IsCompression(name string) bool { return findDecompressor(name) != nil }

func extension(name string) string { return strings.TrimPrefix(path.Ext(name), ".") }

// Extension returns a file's extension in lower case, leaving aside that of its compression.
func Extension(name string) string {
	if IsCompression(extension(name)) {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return strings.ToLower(extension(name))
}

// decode returns a file's text in UTF-8, decompressed and without a byte-order mark.
func decode(stored io.Reader, method, name string) (io.ReadCloser, error) {
	if method == "" {
		if method = extension(name); !IsCompression(method) {
			method = "none"
		}
	}
	open := findDecompressor(method)
	if open == nil {
		return nil, fault.NotImplemented.Errorf("the compression method is unknown")
	}
	plain, err := open(stored)
	if err != nil {
		return nil, unreadable(err)
	}
	buffered := bufio.NewReader(plain)
	start, err := buffered.Peek(3)
	var content io.Reader = buffered
	switch {
	case err != nil && err != io.EOF: //nolint:errorlint // a wrapped end is a failure
		_ = plain.Close()
		return nil, unreadable(err)
	case bytes.HasPrefix(start, []byte("\xef\xbb\xbf")):
		_, _ = buffered.Discard(len(start))
	case bytes.HasPrefix(start, []byte("\xff\xfe")), bytes.HasPrefix(start, []byte("\xfe\xff")):
		content = unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Reader(buffered)
	case bytes.HasPrefix(start, []byte("\x1f\x8b")), bytes.HasPrefix(start, []byte("PK\x03")), bytes.HasPrefix(start, []byte("\x28\xb5\x2f")):
		_ = plain.Close()
		return nil, fault.IncorrectData.Errorf("the file is compressed or is a workbook, not text; give its compression method, or save it as CSV")
	}
	return struct {
		io.Reader
		io.Closer
	}{content, plain}, nil
}
