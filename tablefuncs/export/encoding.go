package export

import (
	"cmp"
	"io"
	"path"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/types"
	"floegate/protocol/formats"
)

// encoding says how rows become the bytes of a file.
type encoding struct {
	Columns []types.Field
	// Format is empty for delimited text.
	Format, Separator      string
	Escape, Header         bool
	FromCharset, ToCharset string
	Compression            string
}

// newEncoding takes what the parameters leave open from the ending of a file's name.
func newEncoding(q *query.Context, p *parameters, columns []types.Field, fileName string) (encoding, error) {
	e := encoding{
		Columns: columns, Format: p.text("format"), Header: p.flag("header", false),
		FromCharset: p.text("fromcharset"), ToCharset: p.text("tocharset"),
	}
	bare, implied := splitCompression(fileName)
	e.Compression = cmp.Or(p.text("compression"), implied)
	// A name that ends in .csv or .txt gets Vertica's text, as it always did.
	if format := formats.ForExtension(path.Ext(bare)); e.Format == "" && format != nil && !format.IsText() {
		e.Format = format.Name
	}
	if e.Format == "" {
		e.Separator, e.Escape = p.textOr("separator", "|"), p.flag("escape", true)
	} else if strings.HasPrefix(strings.ToUpper(e.Format), "CSV") {
		e.Separator = p.text("separator")
	}
	return e, e.check(q)
}

// check also puts the compression's name in its usual form.
func (e *encoding) check(q *query.Context) error {
	if _, alias := splitCompression("." + strings.ToLower(e.Compression)); alias != "" {
		e.Compression = alias
	}
	if e.Compression = strings.ToLower(e.Compression); e.Format != "" && e.Header {
		if _, err := formats.Find(e.Format + "WithNames"); err != nil {
			return fault.BadArguments.Errorf("format %s takes no header parameter", e.Format)
		}
	}
	_, _, err := e.open(q, io.Discard)
	return err
}

// splitCompression returns a file's name without the ending that names a compression, and that compression.
func splitCompression(name string) (bare, compression string) {
	endings := map[string]string{".gz": "gzip", ".zst": "zstd", ".lz4": "lz4", ".br": "br", ".brotli": "br", ".xz": "xz", ".bz2": "bz2"}
	if compression = endings[path.Ext(name)]; compression == "" {
		return name, ""
	}
	return strings.TrimSuffix(name, path.Ext(name)), compression
}

func (e *encoding) format() (*formats.Format, error) {
	if e.Format == "" {
		return &formats.Format{Name: "delimited text", ContentType: "text/plain", Appendable: true, New: e.newDelimited}, nil
	}
	return formats.Find(e.Format)
}

// open returns an encoder, and the compressor that it must write to, which is nil if there is none.
func (e *encoding) open(q *query.Context, to io.Writer) (_ formats.Encoder, _ formats.Compressor, err error) {
	format, err := e.format()
	if err == nil && e.Format != "" && e.Header {
		format, err = formats.Find(format.Name + "WithNames")
	}
	if err != nil {
		return nil, nil, err
	}
	chosen, compression := q.Settings, e.Compression
	switch {
	case e.Format != "" && e.Separator != "":
		err = chosen.Set("format_csv_delimiter", e.Separator)
	case format.Name == "Parquet" && compression != "": // which compresses its pages
		err, compression = chosen.Set("output_format_parquet_compression_method", compression), ""
	}
	if err != nil {
		return nil, nil, err
	}
	encoder, err := format.New(formats.Header{Columns: e.Columns, Settings: &chosen, Zone: q.Zone})
	if err == nil {
		err = e.convertCharsets(format, encoder)
	}
	if err != nil || compression == "" || compression == "none" {
		return encoder, nil, err
	}
	compress := formats.Compressors[compression]
	if compress == nil {
		return nil, nil, fault.NotImplemented.Errorf("compression %s is not supported; use gzip, zstd, lz4, xz, br or deflate", compression)
	}
	return encoder, compress(to), nil
}
