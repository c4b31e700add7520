// Package textfile reads CSV, TSV and JSON lines, and infers their columns.
//
// A file is cut at record boundaries into parts, which are parsed in parallel. Only the wanted columns are converted.
package textfile

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"io"
	"math/bits"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/memory"
	"floegate/exec/query"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/tablefuncs/scan"
	"floegate/tablefuncs/schema"
)

// Format is a text format with its settings. It implements scan.RowFormat.
type Format struct {
	// Style is CSV, Escaped, Raw or JSON.
	Style     text.Style
	Delimiter byte
	Null      string
	// HeaderLines is 1 for names, and 2 for names and types. If it is 0, DetectHeader may still find names.
	HeaderLines  int
	DetectHeader bool
	// ExpectsNames is set if the first file had a header. A line of words with one known name is then another file's.
	ExpectsNames bool
	// Compression is empty to go by each file's extension.
	Compression string
	// Columns are the names of the fields of a line, in order. A file may leave out all those of Omittable.
	Columns, Omittable []string
}

func init() { gob.Register(&Format{}) }

// Find returns the format of a name, under the query's settings, or nil.
func Find(q *query.Context, name string) *Format {
	name, s := strings.ToLower(name), &q.Settings
	f := &Format{Delimiter: '\t', Null: s.TSVNull, DetectHeader: s.DetectTSVHeader}
	for lines, suffix := range []string{"withnames", "withnamesandtypes"} {
		if plain, found := strings.CutSuffix(name, suffix); found {
			name, f.HeaderLines = plain, lines+1
		}
	}
	switch strings.Replace(name, "tabseparated", "tsv", 1) {
	case "csv":
		f.Style, f.Delimiter, f.Null, f.DetectHeader = text.CSV, (s.CSVDelimiter + ",")[0], s.CSVNull, s.DetectCSVHeader
	case "tsv":
		f.Style = text.Escaped
	case "tsvraw":
		f.Style = text.Raw
	case "hivetext":
		f.Style, f.Delimiter, f.DetectHeader = text.Raw, '\x01', false
	case "jsoneachrow", "jsonlines", "jsonl", "ndjson":
		f.Style, f.HeaderLines = text.JSON, 0
	default:
		return nil
	}
	return f
}

func (f *Format) newParser(q *query.Context, t *types.Type) text.Parser {
	options := text.Options{Zone: q.Zone, Null: &f.Null, Strict: true}
	bare := text.NewParser(t, text.Raw, options)
	switch {
	case f.Style == text.JSON && !t.IsContainer():
		return scalarJSONParser(bare, text.NewParser(t, text.JSON, options))
	case f.Style == text.CSV: // whose quotes and NULLs are already dealt with
		return bare
	}
	return text.NewParser(t, f.Style, options)
}

// indexNear is bytes.IndexByte for a byte that is likely among the first eight, where the call would cost most.
func indexNear(data []byte, c byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	if len(data) >= 8 {
		differences := binary.LittleEndian.Uint64(data) ^ ones*uint64(c)
		if zeros := (differences - ones) &^ differences & highs; zeros != 0 {
			return bits.TrailingZeros64(zeros) / 8
		}
	}
	return bytes.IndexByte(data, c)
}

const (
	partSize = 1 << 20
	// longestRecord stops a quote that is never closed from swallowing a whole file.
	longestRecord = 256 << 20
)

// piece is some whole records.
type piece struct {
	data []byte
	// line is the number of its first line.
	line int
}

// errorAt names the line that the rest of the piece starts on.
func (p piece) errorAt(rest []byte, err error) error {
	code := fault.CodeOf(err)
	if code == fault.StdException {
		code = fault.IncorrectData
	}
	return code.Errorf("line %d: %w", p.line+bytes.Count(p.data[:len(p.data)-len(rest)], []byte{'\n'}), err)
}

// cutter reads a file as pieces.
type cutter struct {
	format  *Format
	content io.ReadCloser
	carried []byte
	line    int
	ended   bool
}

func (f *Format) newCutter(path string, stored io.Reader) (*cutter, error) {
	content, err := decode(stored, f.Compression, path)
	return &cutter{format: f, content: content, line: 1}, err
}

// next returns a piece in memory that can be recycled, or io.EOF.
func (c *cutter) next() (piece, error) {
	for size := partSize; !c.ended; size *= 4 {
		if size > longestRecord {
			return piece{}, fault.IncorrectData.Errorf("line %d: a record is over %d MiB long; is a quote or a bracket left open?", c.line, longestRecord>>20)
		}
		buffer := memory.Take(max(size, 2*len(c.carried)))
		filled, err := fill(c.content, buffer, copy(buffer, c.carried))
		if c.ended = errors.Is(err, io.EOF); err != nil && !c.ended {
			return piece{}, unreadable(err)
		}
		buffer = buffer[:filled]
		if c.line == 1 && c.format.Style != text.JSON && !bytes.Contains(buffer, []byte("\n")) && bytes.Contains(bytes.TrimSpace(buffer), []byte("\r")) {
			return piece{}, fault.IncorrectData.Errorf("line 1: the lines end in a carriage return alone; save the file with LF or CRLF line ends")
		}
		whole := filled
		if !c.ended {
			whole = c.format.wholeRecords(buffer)
		}
		if c.carried = append(c.carried[:0], buffer[whole:]...); whole > 0 {
			p := piece{buffer[:whole], c.line}
			c.line += bytes.Count(p.data, []byte{'\n'})
			return p, nil
		}
	}
	return piece{}, io.EOF
}

// fill differs from io.ReadFull in keeping a clean end apart from a truncated compressed stream.
func fill(r io.Reader, buffer []byte, filled int) (_ int, err error) {
	for filled < len(buffer) && err == nil {
		var n int
		n, err = r.Read(buffer[filled:])
		filled += n
	}
	return filled, err
}

func unreadable(err error) error {
	if fault.CodeOf(err) != fault.StdException {
		return err
	}
	return fault.CannotReadAllData.Errorf("cannot read or decompress the file: %s", err.Error())
}

// wholeRecords returns the length of the records that surely end within data.
func (f *Format) wholeRecords(data []byte) int {
	switch f.Style {
	case text.JSON:
		return wholeObjects(data)
	case text.CSV:
		return wholeCSVRecords(data, f.Delimiter)
	}
	end := bytes.LastIndexByte(data, '\n')
	for f.Style == text.Escaped && end >= 0 && isEscaped(data, end) {
		end = bytes.LastIndexByte(data[:end], '\n')
	}
	return end + 1
}

// parts is one file being read.
type parts struct {
	*cutter
	q      *query.Context
	fields []*schema.Field
	// targets gives each field of a line its place in fields, or -1. It is nil before the first line.
	targets []int
}

// Open implements scan.RowFormat.
func (f *Format) Open(q *query.Context, path string, content io.Reader, fields []*schema.Field) (scan.Parts, error) {
	c, err := f.newCutter(path, content)
	return &parts{cutter: c, q: q, fields: fields}, err
}

func (p *parts) Close() { _ = p.content.Close() }

func (p *parts) Next() (scan.Part, error) {
	whole, err := p.next()
	if err != nil {
		return scan.Part{}, err
	}
	records := whole.data
	if p.format.Style != text.JSON && p.targets == nil {
		if records, err = p.readHeader(whole); err != nil {
			return scan.Part{}, err
		}
	}
	targets := p.targets
	return scan.Part{FirstRow: -1, Decode: func(emit vector.Emit) error {
		defer memory.Recycle(whole.data)
		account := p.q.Memory.Child()
		defer account.Release()
		rows := p.newRows(account)
		if p.format.Style == text.JSON {
			err = rows.addObjects(whole, records)
		} else {
			err = rows.addRecords(whole, records, targets)
		}
		if err != nil {
			return err
		}
		return emit(rows.Block())
	}}, nil
}

// rows collects the wanted columns of one part.
type rows struct {
	*vector.BlockBuilder
	format  *Format
	fields  []*schema.Field
	parsers []text.Parser
}

func (p *parts) newRows(account *memory.Account) *rows {
	r := &rows{format: p.format, fields: p.fields}
	var columns []*types.Type
	for _, field := range p.fields {
		columns, r.parsers = append(columns, field.Type), append(r.parsers, p.format.newParser(p.q, field.Type))
	}
	r.BlockBuilder = vector.NewBlockBuilder(columns, account)
	return r
}

// endRow gives the columns that the record lacked their default.
func (r *rows) endRow() {
	r.Rows++
	for _, column := range r.Columns {
		if column.Len() < r.Rows {
			column.AppendDefault()
		}
	}
}
