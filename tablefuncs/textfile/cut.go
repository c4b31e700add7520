package textfile

import (
	"bytes"
	"errors"
	"io"

	"floegate/exec/fault"
	"floegate/exec/memory"
	"floegate/exec/text"
)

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

// errorAt names the line of a position.
func (p piece) errorAt(at int, err error) error {
	code := fault.CodeOf(err)
	if code == fault.StdException {
		code = fault.IncorrectData
	}
	return code.Errorf("line %d: %w", p.line+bytes.Count(p.data[:at], []byte{'\n'}), err)
}

// cutter reads a file as pieces.
type cutter struct {
	// format is a copy, since a file may name its own delimiter.
	format  Format
	content io.ReadCloser
	carried []byte
	line    int
	ended   bool
}

func (f *Format) newCutter(path string, stored io.Reader) (*cutter, error) {
	content, err := decode(stored, f.Compression, path)
	return &cutter{format: *f, content: content, line: 1}, err
}

// next returns a piece in memory that can be recycled, or io.EOF.
func (c *cutter) next() (piece, error) {
	for size := partSize; !c.ended; size *= 4 {
		if size > longestRecord {
			return piece{}, fault.IncorrectData.Errorf("line %d: a record is over %d MiB long; is a quote or a bracket left open?", c.line, longestRecord>>20)
		}
		buffer := memory.Take(max(size, 2*len(c.carried)))
		// The last eighth is left for the values that have escapes.
		filled, err := fill(c.content, buffer[:len(buffer)/8*7], copy(buffer, c.carried))
		if c.ended = errors.Is(err, io.EOF); err != nil && !c.ended {
			return piece{}, unreadable(err)
		}
		if buffer = buffer[:filled]; c.line == 1 && c.format.Style != text.JSON {
			if buffer, err = c.readStart(buffer); err != nil {
				return piece{}, err
			}
		}
		whole := len(buffer)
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

// readStart checks the line ends, and takes off a first line such as sep=; by which Excel is told the delimiter.
func (c *cutter) readStart(buffer []byte) ([]byte, error) {
	first, rest, ended := bytes.Cut(buffer, []byte{'\n'})
	if !ended && bytes.Contains(bytes.TrimSpace(buffer), []byte{'\r'}) {
		return nil, fault.IncorrectData.Errorf("line 1: the lines end in a carriage return alone; save the file with LF or CRLF line ends")
	}
	if named, found := bytes.CutPrefix(bytes.Trim(first, "\"\r"), []byte("sep=")); found && len(named) == 1 && bytes.ContainsAny(named, ",;|\t :") {
		c.format.Delimiter, c.line = named[0], 2
		return buffer[:copy(buffer, rest)], nil
	}
	return buffer, nil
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
	switch {
	case f.Style == text.JSON:
		return wholeObjects(data)
	case f.Style == text.CSV && bytes.IndexByte(data, '"') >= 0:
		return f.wholeQuotedRecords(data)
	}
	end := bytes.LastIndexByte(data, '\n')
	for f.Style == text.Escaped && end >= 0 && isEscaped(data, end) {
		end = bytes.LastIndexByte(data[:end], '\n')
	}
	return end + 1
}

func isEscaped(data []byte, at int) bool { return (at-len(bytes.TrimRight(data[:at], `\`)))%2 == 1 }

// wholeQuotedRecords works from the end, since only one goroutine can cut a file. A lone quote that cannot start a
// field either closes one or is plain text, so what follows it is outside quotes whatever came before.
func (f *Format) wholeQuotedRecords(data []byte) int {
	for quote := len(data) - 1; quote > 0; {
		if quote = bytes.LastIndexByte(data[:quote], '"'); quote > 0 && data[quote-1] != '"' && data[quote+1] != '"' && !f.startsField(data, quote) {
			if end := f.lastLineEnd(data, quote+1); end > 0 {
				return end
			}
			data = data[:quote+1]
		}
	}
	return f.lastLineEnd(data, 0)
}

func (f *Format) startsField(data []byte, at int) bool {
	for at > 0 && isPadding(data[at-1], f.Delimiter) {
		at--
	}
	return at == 0 || data[at-1] == f.Delimiter || data[at-1] == '\n'
}

// lastLineEnd returns the position after the last line end outside quotes, or 0. It starts outside quotes.
func (f *Format) lastLineEnd(data []byte, from int) (end int) {
	for at, inQuotes := from, false; at < len(data); at++ {
		switch {
		case data[at] == '\n' && !inQuotes:
			end = at + 1
		case data[at] != '"':
		case inQuotes && at+1 < len(data) && data[at+1] == '"':
			at++
		default:
			inQuotes = !inQuotes && f.startsField(data, at)
		}
	}
	return end
}
