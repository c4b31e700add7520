// Package textfile reads CSV, TSV and JSON lines, and infers their columns.
//
// A file is cut at record boundaries into parts, which are parsed in parallel. Only the wanted columns are converted.
package textfile

import (
	"encoding/gob"
	"io"
	"strings"

	"floegate/exec/memory"
	"floegate/exec/query"
	"floegate/exec/text"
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
		f.Style, f.HeaderLines, f.Null = text.JSON, 0, "null"
	default:
		return nil
	}
	return f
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
		return scan.Part{FirstRow: -1}, err
	}
	arena := new(vector.Arena)
	first := 0
	if p.format.Style != text.JSON && p.targets == nil {
		if first, err = p.readHeader(p.format.newSplitter(arena, whole)); err != nil {
			return scan.Part{}, err
		}
		arena.Reset()
	}
	targets := p.targets
	return scan.Part{FirstRow: -1, Decode: func(emit vector.Emit) error {
		defer memory.Recycle(whole.data)
		defer arena.Release()
		account := p.q.Memory.Child()
		defer account.Release()
		rows := p.newRows(p.format.newSplitter(arena, whole), account)
		if p.format.Style == text.JSON {
			err = rows.addObjects()
		} else {
			err = rows.addRecords(first, targets)
		}
		if err != nil {
			return err
		}
		return emit(rows.block())
	}}, nil
}
