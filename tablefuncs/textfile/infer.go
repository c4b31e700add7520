package textfile

import (
	"bytes"
	"errors"
	"io"
	"math"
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
	switch {
	case s.kind == types.String:
	case strings.EqualFold(value, "true") || strings.EqualFold(value, "false"):
		s.add(types.Bool)
	case strings.HasPrefix(value, "+") || len(digits) > 1 && digits[0] == '0' && digits[1] != '.' || strings.ContainsAny(value, "_ :"):
		s.addQuoted(value)
	case !strings.Contains(digits, ".") && parses(strconv.ParseInt(value, 10, 64)):
		s.add(types.Int64)
	case !parses(strconv.ParseFloat(value, 64)):
		s.addQuoted(value)
	case strings.ContainsAny(digits, ".+-") || slices.Contains([]string{"nan", "inf", "infinity"}, strings.ToLower(digits)):
		s.add(types.Float64)
	case parses(strconv.ParseUint(value, 10, 64)):
		s.add(types.UInt64)
	default:
		s.add(types.String)
	}
}

func parses[T int64 | uint64 | float64](_ T, err error) bool { return err == nil }

// addQuoted takes a value that is a date, a time or a String.
func (s *shape) addQuoted(value string) {
	if s.kind == types.String || len(value) < len(time.DateOnly) || value[4] != '-' && value[4] != '/' || value[7] != value[4] {
		s.add(types.String)
		return
	}
	const day = 24 * 60 * 60
	seconds, _, ok := text.ParseDateTime([]byte(value), 0, time.UTC, true)
	switch isDate := len(value) == len(time.DateOnly); {
	case ok && isDate && 0 <= seconds && seconds/day <= math.MaxUint16:
		s.add(types.Date)
	case ok && isDate:
		s.add(types.Date32)
	case ok && 0 <= seconds && seconds <= math.MaxUint32 && !strings.Contains(value, "."):
		s.add(types.DateTime)
	case ok && max(seconds, -seconds) < math.MaxInt64/int64(time.Second):
		s.add(types.DateTime64)
	default:
		s.add(types.String)
	}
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

func (s *shape) addWord(w word) {
	switch {
	case w.blank:
	case w.text[0] == '[' && s.kind != types.String:
		s.addArray(w.text)
	case w.quoted:
		s.addQuoted(w.text)
	default:
		s.addBare(w.text)
	}
}

// addArray takes what may be an array of numbers or strings, as ClickHouse writes one.
func (s *shape) addArray(value string) {
	for _, kind := range []types.Kind{types.Nothing, types.Int64, types.Float64, types.String} {
		if _, err := text.Parse(types.ArrayOf(types.Of(kind).OrNull()), value, text.Quoted, text.Options{Strict: true}); err == nil {
			if s.add(types.Array); kind != types.Nothing {
				s.part("").add(kind)
			}
			return
		}
	}
	s.add(types.String)
}

// addUnquoted takes a word as if it had no quotes.
func (s *shape) addUnquoted(w word) {
	w.quoted = false
	s.addWord(w)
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
			err = sample.add(c.format.newSplitter(nil, p))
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
	head [][]word
	// unquoted is row as it would be without quotes, which some writers put around every field.
	unquoted []shape
}

func (s *sample) add(p *splitter) error {
	for at := 0; at < len(p.data) && s.rows < max(s.wanted, 2); {
		add := s.addRecord
		if p.Style == text.JSON {
			add = s.addObject
		}
		var err error
		if at, err = add(p, at); err != nil {
			return err
		}
	}
	return nil
}

func (s *sample) addObject(p *splitter, at int) (next int, err error) {
	if at, err = p.nextObject(at); err != nil || at == len(p.data) {
		return at, err
	}
	rest, err := eachItem(p.data[at:], func(key, value []byte) error { return s.row.part(string(key)).addJSON(value, 0) })
	if s.rows++; err != nil {
		return 0, p.errorAt(at, err)
	}
	return len(p.data) - len(rest), nil
}

func (s *sample) addRecord(p *splitter, at int) (next int, err error) {
	words, at, next, err := p.nextRecord(at)
	switch {
	case len(words) == 0:
		return next, err
	case s.rows == 0 && len(words) == 1 && !words[0].quoted && p.delimiterHint(p.data[at:]) != "":
		return 0, p.errorAt(at, fault.CannotExtractTableStructure.Errorf("the line has one field%s; otherwise give the structure", p.delimiterHint(p.data[at:])))
	case s.rows == 0:
		s.unquoted = make([]shape, len(words))
		for range words {
			s.row.parts = append(s.row.parts, new(shape))
		}
	case len(words) != len(s.row.parts):
		return 0, p.countError(at, len(words), len(s.row.parts))
	}
	if s.rows++; len(s.head) < 2 {
		s.head = append(s.head, words)
	} else {
		s.addWords(words)
	}
	return next, nil
}

func (s *sample) addWords(words []word) {
	for i, w := range words {
		s.row.parts[i].addWord(w)
		s.unquoted[i].addUnquoted(w)
	}
}

func (s *shape) isValue() bool { return s.kind != types.String && s.kind != types.Nothing }

// isWords reports whether no value is a number or a date, even in quotes.
func isWords(words []word) bool {
	return !slices.ContainsFunc(words, func(w word) bool {
		var of shape
		of.addUnquoted(w)
		return of.isValue()
	})
}

// hasNames reports whether the first record is all words, above a column that is not.
func (s *sample) hasNames(typesFollow bool) bool {
	found, allWords := false, isWords(s.head[0])
	for i, w := range s.head[0] {
		var first shape
		if first.addWord(w); first.isValue() {
			return false
		}
		found = found || first.kind == types.String && (typesFollow || s.row.parts[i].isValue() || allWords && s.unquoted[i].isValue())
	}
	return found && s.format.DetectHeader
}

func (s *sample) fields() (fields []types.Field) {
	f, names := s.format, s.row.names
	var declared []*types.Type
	if len(s.head) > 1 {
		if f.HeaderLines != 1 {
			declared = parseTypes(s.head[1])
		}
		s.addWords(s.head[1])
	}
	if len(s.head) > 0 {
		if names = texts(s.head[0]); f.HeaderLines == 0 && !s.hasNames(declared != nil) {
			s.addWords(s.head[0])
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
	case bytes.Contains(bytes.SplitN(start, []byte{'\n'}, 2)[0], []byte{'\t'}):
		return "TSV", nil
	}
	return "CSV", nil
}
