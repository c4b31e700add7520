package httpapi

import (
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/ClickHouse/ch-go/compress"
	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"floegate/exec/fault"
	"floegate/protocol/formats"
	"floegate/protocol/native"
)

// chooseEncoding returns the cheapest encoding that a client accepts, or "".
func chooseEncoding(accepted string) string {
	for _, name := range []string{"zstd", "lz4", "gzip", "deflate", "br", "xz"} {
		for offer := range strings.SplitSeq(strings.ReplaceAll(accepted, " ", ""), ",") {
			if offered, weight, weighted := strings.Cut(offer, ";q="); offered == name && (!weighted || strings.Trim(weight, "0.") != "") {
				return name
			}
		}
	}
	return ""
}

// frames compresses a body as the native protocol does.
type frames struct {
	to     io.Writer
	buffer []byte
}

func (f *frames) Write(data []byte) (_ int, err error) {
	if f.buffer, err = native.Codecs["LZ4"].AppendFrames(f.buffer[:0], data); err == nil {
		_, err = f.to.Write(f.buffer)
	}
	return len(data), err
}

func (*frames) Flush() error { return nil }
func (*frames) Close() error { return nil }

// unframed reads frames up to the end of a body, which must fall between two of them.
type unframed struct {
	frames *compress.Reader
	io.Closer
	body *countingReader
}

type countingReader struct {
	io.Reader
	count int
}

func (c *countingReader) Read(buffer []byte) (int, error) {
	n, err := c.Reader.Read(buffer)
	c.count += n
	return n, err
}

func (u unframed) Read(buffer []byte) (int, error) {
	before := u.body.count
	n, err := u.frames.Read(buffer)
	if errors.Is(err, io.EOF) && u.body.count == before {
		return n, io.EOF
	}
	return n, err
}

func decodeBody(r *http.Request, framed bool) (body io.ReadCloser, err error) {
	switch encoding := r.Header.Get("Content-Encoding"); {
	case r.ContentLength == 0 || encoding == "" || encoding == "identity":
		body = r.Body
	case encoding == "gzip":
		body, err = gzip.NewReader(r.Body)
	case encoding == "deflate":
		body, err = zlib.NewReader(r.Body)
	case encoding == "br":
		body = io.NopCloser(brotli.NewReader(r.Body))
	case encoding == "lz4":
		body = io.NopCloser(lz4.NewReader(r.Body))
	case encoding == "zstd":
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(r.Body, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(formats.MaxInputBytes)); err == nil {
			body = decoder.IOReadCloser()
		}
	default:
		return nil, fault.NotImplemented.Errorf("Content-Encoding %.40q is not supported", encoding)
	}
	if err != nil {
		return nil, fault.CannotReadAllData.Errorf("cannot decompress the request's body: %w", err)
	}
	if framed {
		counted := &countingReader{Reader: body}
		body = unframed{compress.NewReader(counted), body, counted}
	}
	return body, nil
}
