package textfile

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/text"
	"floegate/exec/types"
)

// shape is the narrowest type of the values seen so far. Its kind is Nothing before the first.
type shape struct {
	kind     types.Kind
	negative bool
	// names and parts are a tuple's fields; an array has one part.
	names []string
	parts []*shape
}

// widenings are the chains along which a kind may give way to a later one. Any other mixture is a String.
var widenings = [][]types.Kind{{types.Int64, types.UInt64, types.Float64}, {types.Date, types.Date32, types.DateTime64}, {types.Date, types.DateTime, types.DateTime64}}

func (s *shape) add(kind types.Kind) {
	if s.kind == types.Nothing || s.kind == kind {
		s.kind = kind
		return
	}
	for _, chain := range widenings {
		if a, b := slices.Index(chain, s.kind), slices.Index(chain, kind); a >= 0 && b >= 0 {
			s.kind = chain[max(a, b)]
			return
		}
	}
	s.kind = types.String
}

func (s *shape) part(name string) *shape {
	at := slices.Index(s.names, name)
	if at < 0 {
		at, s.names, s.parts = len(s.names), append(s.names, name), append(s.parts, new(shape))
	}
	return s.parts[at]
}

func (s *shape) toType() *types.Type {
	switch {
	case s.kind == types.Array:
		return types.ArrayOf(s.part("").toType())
	case s.kind == types.Tuple && len(s.names) > 0:
		names := slices.Sorted(slices.Values(s.names))
		elems := make([]*types.Type, len(names))
		for i, name := range names {
			elems[i] = s.part(name).toType()
		}
		return types.NamedTuple(names, elems)
	case s.kind == types.DateTime64:
		return types.DateTime64Of(9, "").OrNull()
	case s.kind == types.Nothing, s.kind == types.Tuple, s.kind == types.UInt64 && s.negative:
		return types.Of(types.String).OrNull()
	}
	return types.Of(s.kind).OrNull()
}

// addBare takes a value without quotes. What a number would lose something of, such as 007, is a String.
func (s *shape) addBare(value string) {
	digits := strings.TrimLeft(value, "+-")
	s.negative = s.negative || strings.HasPrefix(value, "-")
	_, notSigned := strconv.ParseInt(value, 10, 64)
	_, notUnsigned := strconv.ParseUint(value, 10, 64)
	_, notFloat := strconv.ParseFloat(value, 64)
	switch {
	case value == "true" || value == "false":
		s.add(types.Bool)
	case notFloat != nil || strings.HasPrefix(value, "+") || len(digits) > 1 && digits[0] == '0' && digits[1] != '.' || strings.Contains(value, "_"):
		s.addQuoted(value)
	case notSigned == nil:
		s.add(types.Int64)
	case notUnsigned == nil:
		s.add(types.UInt64)
	case strings.ContainsAny(digits, ".+-") || digits == "nan" || digits == "inf":
		s.add(types.Float64)
	default:
		s.add(types.String)
	}
}

var timeKinds = []*types.Type{types.Of(types.Date), types.Of(types.Date32), types.Of(types.DateTime), types.DateTime64Of(9, "")}

// addQuoted takes a value that is a date, a time or a String.
func (s *shape) addQuoted(value string) {
	if s.kind != types.String && len(value) >= len(time.DateOnly) && value[4] == '-' && value[7] == '-' {
		for _, t := range timeKinds {
			if t.IsDate() != (len(value) == len(time.DateOnly)) || t.Kind == types.DateTime && strings.Contains(value, ".") {
				continue
			}
			if _, err := text.Parse(t, value, text.Raw, text.Options{Strict: true}); err == nil {
				s.add(t.Kind)
				return
			}
		}
	}
	s.add(types.String)
}

const deepestInferred = 32

func (s *shape) addJSON(value []byte, depth int) (err error) {
	switch {
	case value[0] == '"':
		s.addQuoted(string(value[1 : len(value)-1]))
	case string(value) == "null":
	case depth > deepestInferred:
		s.add(types.String)
	case value[0] == '{' || value[0] == '[':
		kind := types.Tuple
		if value[0] == '[' {
			kind = types.Array
		}
		if s.add(kind); s.kind == kind {
			_, err = eachItem(value, func(key, item []byte) error { return s.part(string(key)).addJSON(item, depth+1) })
		}
	case bytes.ContainsAny(value, "eE") && value[0] <= '9':
		s.add(types.Float64)
	default:
		s.addBare(string(value))
	}
	return err
}

func (f *Format) addCell(s *shape, c cell) {
	switch value := string(c.text); {
	case value == "" || value == f.Null && !c.quoted:
	case c.quoted:
		s.addQuoted(value)
	default:
		s.addBare(value)
	}
}

// Infer returns the columns of a file, from its first rows. It returns none for a file without rows.
func (f *Format) Infer(q *query.Context, path string, content io.Reader) ([]types.Field, error) {
	c, err := f.newCutter(path, content)
	if err != nil {
		return nil, err
	}
	defer c.content.Close()
	const mostPieces = 32
	sample := &sample{format: f, wanted: q.Settings.InferenceRows}
	for range mostPieces {
		p, err := c.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = sample.add(p)
		}
		if err != nil {
			return nil, err
		}
		if sample.rows >= sample.wanted {
			break
		}
	}
	return sample.fields(), nil
}

type sample struct {
	format       *Format
	rows, wanted int
	// row has a part for each column, and leaves out the first two records, which may be a header.
	row  shape
	head [][]cell
	// unquoted is row as it would be without quotes, which some writers put around every field.
	unquoted []shape
}

func (s *sample) add(p piece) (err error) {
	f := s.format
	if f.Style == text.JSON {
		return eachObject(p, p.data, func(key, value []byte) error { return s.row.part(string(key)).addJSON(value, 0) }, func() { s.rows++ })
	}
	var cells []cell
	var rest []byte
	for data := p.data; len(data) > 0 && s.rows < max(s.wanted, 2); data = rest {
		if cells, rest, err = f.split(nil, data); err != nil {
			return p.errorAt(data, err)
		}
		switch {
		case len(cells) == 0:
			continue
		case s.rows == 0 && len(cells) == 1 && !cells[0].quoted && f.delimiterHint(cells[0].text) != "":
			return p.errorAt(data, fault.CannotExtractTableStructure.Errorf("the line has one field%s; otherwise give the structure", f.delimiterHint(cells[0].text)))
		case s.rows == 0:
			s.unquoted = make([]shape, len(cells))
			for range cells {
				s.row.parts = append(s.row.parts, new(shape))
			}
		case len(cells) != len(s.row.parts):
			return p.errorAt(data, f.countError(len(cells), len(s.row.parts), data))
		}
		if s.rows++; len(s.head) < 2 {
			s.head = append(s.head, cells)
		} else {
			s.addCells(cells)
		}
	}
	return nil
}

func (s *sample) addCells(cells []cell) {
	for i, c := range cells {
		s.format.addCell(s.row.parts[i], c)
		s.format.addCell(&s.unquoted[i], cell{text: c.text})
	}
}

func (s *shape) isValue() bool { return s.kind != types.String && s.kind != types.Nothing }

// isWords reports whether no cell is a number or a date, even in quotes.
func (f *Format) isWords(cells []cell) bool {
	return !slices.ContainsFunc(cells, func(c cell) bool {
		var of shape
		f.addCell(&of, cell{text: c.text})
		return of.isValue()
	})
}

// hasNames reports whether the first record is all words, above a column that is not.
func (s *sample) hasNames(typesFollow bool) bool {
	found, isWords := false, s.format.isWords(s.head[0])
	for i, c := range s.head[0] {
		var first shape
		if s.format.addCell(&first, c); first.isValue() {
			return false
		}
		found = found || first.kind == types.String && (typesFollow || s.row.parts[i].isValue() || isWords && s.unquoted[i].isValue())
	}
	return found && s.format.DetectHeader
}

func (s *sample) fields() (fields []types.Field) {
	f, names := s.format, s.row.names
	var declared []*types.Type
	if len(s.head) > 1 {
		if f.HeaderLines != 1 {
			declared = f.parseTypes(s.head[1])
		}
		s.addCells(s.head[1])
	}
	if len(s.head) > 0 {
		if names = f.texts(s.head[0]); f.HeaderLines == 0 && !s.hasNames(declared != nil) {
			s.addCells(s.head[0])
			names, declared, f.DetectHeader = make([]string, len(names)), nil, false
		}
		names, f.ExpectsNames = columnNames(names), f.DetectHeader
	}
	for i, name := range names {
		if fields = append(fields, types.Field{Name: name, Type: s.row.parts[i].toType()}); declared != nil {
			fields[i].Type = declared[i]
		}
	}
	return fields
}

// Guess returns the name of the format that a file's first bytes suggest.
func Guess(path, compression string, content io.Reader) (string, error) {
	plain, err := decode(content, compression, path)
	if err != nil {
		return "", err
	}
	defer plain.Close()
	start := make([]byte, 64<<10)
	filled, _ := fill(plain, start, 0) // reading the rows will meet any error
	switch start = bytes.TrimLeft(start[:filled], " \r\n"); {
	case bytes.HasPrefix(start, []byte("PAR1")):
		return "Parquet", nil
	case bytes.HasPrefix(skipSeparators(start), []byte("{")):
		return "JSONEachRow", nil
	case bytes.Contains(start, []byte{0}):
		return "", fault.CannotExtractTableStructure.Errorf("the file is neither Parquet nor text")
	case bytes.Contains(start[:lineEnd(start, 0)], []byte{'\t'}):
		return "TSV", nil
	}
	return "CSV", nil
}
