package textfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"

	"floegate/exec/simd"
	"floegate/exec/text"
	"floegate/exec/vector"
)

// cell locates a value in a piece, without its quotes.
type cell struct {
	start, end uint32
	// escaped is set if the text has doubled quotes or backslashes, whichever the format uses.
	quoted, escaped bool
}

// splitter finds the values of a piece. It hops between the bytes that may end one, which are marked beforehand.
type splitter struct {
	piece
	*Format
	marks, scratch []byte
	cells          []cell
}

func (f *Format) newSplitter(a *vector.Arena, p piece) *splitter {
	special := [4]byte{f.Delimiter, '\\'}
	switch f.Style {
	case text.CSV:
		special = [4]byte{f.Delimiter, '"'}
	case text.JSON:
		special = [4]byte{'"', '\\', ',', '}'}
	}
	const padding = 16
	end := len(p.data)
	marks := vector.Alloc[byte](a, end/8+padding)
	simd.MarkSpecial(marks, p.data, special)
	marks[end/8] |= 1 << (end % 8)
	return &splitter{piece: p, Format: f, marks: marks}
}

// nextMark returns the first marked position from one on, which is at most the end of the piece.
func (s *splitter) nextMark(from int) int {
	for {
		if word := binary.LittleEndian.Uint64(s.marks[from>>3:]) >> (from & 7); word != 0 {
			return from + bits.TrailingZeros64(word)
		}
		from += 56
	}
}

func (s *splitter) text(c cell) []byte { return s.data[c.start:c.end] }

// appendValue appends a cell's text with its escapes undone.
func (s *splitter) appendValue(out []byte, c cell) (_ []byte, ok bool) {
	switch spelled := s.text(c); {
	case !c.escaped:
		return append(out, spelled...), true
	case s.Style == text.JSON:
		return text.AppendUnescapedJSON(out, spelled)
	case s.Style == text.Escaped:
		return append(out, text.Unescape(spelled)...), true
	default:
		for quote := bytes.IndexByte(spelled, '"'); quote >= 0; quote = bytes.IndexByte(spelled, '"') {
			out, spelled = append(out, spelled[:quote+1]...), spelled[quote+2:]
		}
		return append(out, spelled...), true
	}
}

// split appends the cells of the record at a position, and returns where the next starts. A blank line has none.
func (s *splitter) split(cells []cell, at int) (_ []cell, next int, err error) {
	if s.Style == text.CSV {
		cells, next, err = s.splitQuoted(cells, at)
	} else {
		cells, next = s.splitEscaped(cells, at)
	}
	if len(cells) == 1 && !cells[0].quoted && cells[0].start == cells[0].end {
		cells = cells[:0]
	}
	return cells, next, err
}

func (s *splitter) splitEscaped(cells []cell, at int) (_ []cell, next int) {
	data, c := s.data, cell{start: uint32(at)}
	for ; ; at++ {
		switch at = s.nextMark(at); {
		case at == len(data) || data[at] == '\n':
			if c.end = uint32(at); c.end > c.start && data[at-1] == '\r' {
				c.end--
			}
			return append(cells, c), at + 1
		case data[at] == s.Delimiter:
			c.end = uint32(at)
			cells, c = append(cells, c), cell{start: uint32(at + 1)}
		case data[at] == '\\' && s.Style == text.Escaped && at+1 < len(data):
			c.escaped = true
			at++
		}
	}
}

func isPadding(c, delimiter byte) bool { return (c == ' ' || c == '\t') && c != delimiter }

var errOpenQuote = errors.New("a quote is never closed")

func (s *splitter) splitQuoted(cells []cell, at int) (_ []cell, next int, err error) {
	data, delimiter := s.data, s.Delimiter
	for {
		for at < len(data) && data[at] <= ' ' && isPadding(data[at], delimiter) {
			at++
		}
		start, end, quoted, escaped := at, at, at < len(data) && data[at] == '"', false
		if quoted {
			for start, at = at+1, at+1; ; at++ {
				if at = s.nextMark(at); at == len(data) {
					return nil, 0, errOpenQuote
				}
				if data[at] != '"' {
					continue
				}
				if end, at = at, at+1; at == len(data) || data[at] != '"' {
					break
				}
				escaped = true
			}
		}
		for next = s.nextMark(at); next < len(data) && data[next] != delimiter && data[next] != '\n'; {
			next = s.nextMark(next + 1)
		}
		last, endsLine := next, next == len(data) || data[next] != delimiter
		for last > at && data[last-1] <= ' ' && (isPadding(data[last-1], delimiter) || endsLine && data[last-1] == '\r') {
			last--
		}
		if !quoted {
			end = last
		} else if last > at {
			return nil, 0, fmt.Errorf("there is text after a closing quote%s", s.delimiterHint(data[at:]))
		}
		if cells, at = append(cells, cell{uint32(start), uint32(end), quoted, escaped}), next+1; endsLine {
			return cells, at, nil
		}
	}
}

// delimiterHint names the likely cause if the first line of some text holds another of the usual delimiters.
func (f *Format) delimiterHint(line []byte) string {
	switch line, _, _ = bytes.Cut(line, []byte{'\n'}); {
	case f.Delimiter != ';' && bytes.Contains(line, []byte{';'}):
		return "; if semicolons separate the fields, use the CSV format with format_csv_delimiter = ';'"
	case f.Delimiter != '\t' && bytes.Contains(line, []byte{'\t'}):
		return "; if tabs separate the fields, use the TSV format"
	case f.Delimiter == '\t' && bytes.Contains(line, []byte{','}) && !bytes.ContainsAny(line, "\t[({") && !bytes.Contains(line, []byte(", ")):
		return "; if commas separate the fields, use the CSV format" // those of a list or a sentence do not count
	}
	return ""
}

// word is a cell's value, for headers and inference.
type word struct {
	text   string
	quoted bool
	// blank is set for an empty value and for NULL.
	blank bool
}

// nextRecord returns the first record that is not blank, or none, and where it starts and ends.
func (s *splitter) nextRecord(at int) (words []word, start, next int, err error) {
	for next, s.cells = at, s.cells[:0]; len(s.cells) == 0 && next < len(s.data); {
		start = next
		if s.cells, next, err = s.split(s.cells, start); err != nil {
			return nil, 0, 0, s.errorAt(start, err)
		}
	}
	words = make([]word, len(s.cells))
	for i, c := range s.cells {
		s.scratch, _ = s.appendValue(s.scratch[:0], c)
		words[i] = word{string(s.scratch), c.quoted, len(s.scratch) == 0 || !c.quoted && string(s.text(c)) == s.Null}
	}
	return words, start, next, nil
}
