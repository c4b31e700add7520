package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/tablefuncs/schema"
)

// cell is a field of a record, without its quotes.
type cell struct {
	text   []byte
	quoted bool
}

func isEscaped(data []byte, at int) bool { return (at-len(bytes.TrimRight(data[:at], `\`)))%2 == 1 }

// closingQuote returns the position of the quote that ends a field whose text starts at from, or -1.
func closingQuote(data []byte, from int) (at int, doubled bool) {
	for {
		next := indexNear(data[from:], '"')
		if at = from + next; next < 0 {
			return -1, doubled
		}
		if at+1 == len(data) || data[at+1] != '"' {
			return at, doubled
		}
		from, doubled = at+2, true
	}
}

func isPadding(c, delimiter byte) bool { return (c == ' ' || c == '\t') && c != delimiter }

// wholeCSVRecords finds the last line end outside quotes.
func wholeCSVRecords(data []byte, delimiter byte) int {
	end := bytes.LastIndexByte(data, '\n') + 1
	if !endsInQuotes(data[:end], delimiter) {
		return end
	}
	length, format := 0, Format{Style: text.CSV, Delimiter: delimiter}
	var cells []cell
	for {
		found, rest, err := format.split(cells[:0], data[length:end])
		cells = found
		switch {
		case errors.Is(err, errOpenQuote):
			return length
		case err != nil || len(rest) == 0:
			return end // and the parser reports any error, with its line
		}
		length = end - len(rest)
	}
}

var errOpenQuote = errors.New("a quote is never closed")

// endsInQuotes counts a quote only at the start of a field.
func endsInQuotes(data []byte, delimiter byte) bool {
	for at := 0; ; at++ {
		next := indexNear(data[at:], '"')
		if next < 0 {
			return false
		}
		at += next
		before := at - 1
		for before >= 0 && isPadding(data[before], delimiter) {
			before--
		}
		if before < 0 || data[before] == delimiter || data[before] == '\n' {
			if at, _ = closingQuote(data, at+1); at < 0 {
				return true
			}
		}
	}
}

func lineEnd(data []byte, from int) int {
	if end := bytes.IndexByte(data[from:], '\n'); end >= 0 {
		return from + end
	}
	return len(data)
}

// split appends the cells of the first record, and returns what follows it. A blank line has none.
func (f *Format) split(cells []cell, data []byte) (_ []cell, rest []byte, err error) {
	end := lineEnd(data, 0)
	if f.Style == text.CSV {
		return f.splitCSV(cells, data, end)
	}
	for f.Style == text.Escaped && end < len(data) && isEscaped(data, end) {
		end = lineEnd(data, end+1)
	}
	line, rest := bytes.TrimSuffix(data[:end], []byte{'\r'}), data[min(end+1, len(data)):]
	if len(line) == 0 {
		return cells, rest, nil
	}
	for from := 0; ; {
		at := indexNear(line[from:], f.Delimiter)
		if at < 0 {
			return append(cells, cell{text: line}), rest, nil
		}
		if at += from; f.Style == text.Escaped && at > 0 && line[at-1] == '\\' && isEscaped(line, at) {
			from = at + 1
		} else {
			cells, line, from = append(cells, cell{text: line[:at]}), line[at+1:], 0
		}
	}
}

func (f *Format) splitCSV(cells []cell, data []byte, end int) (_ []cell, rest []byte, err error) {
	delimiter := f.Delimiter
	for at := 0; at <= end; {
		for at < end && isPadding(data[at], delimiter) {
			at++
		}
		var c cell
		if c.quoted = at < end && data[at] == '"'; c.quoted {
			closing, doubled := closingQuote(data, at+1)
			if closing < 0 {
				return nil, nil, errOpenQuote
			}
			if c.text = data[at+1 : closing]; doubled {
				c.text = bytes.ReplaceAll(c.text, []byte(`""`), []byte(`"`))
			}
			if at = closing + 1; at > end {
				end = lineEnd(data, at)
			}
		}
		next := at
		if next < end && data[next] != delimiter {
			if next += indexNear(data[at:end], delimiter); next < at {
				next = end
			}
		}
		last := next
		for last > at && (isPadding(data[last-1], delimiter) || last == end && data[last-1] == '\r') {
			last--
		}
		switch {
		case c.quoted && last > at:
			return nil, nil, fmt.Errorf("there is text after a closing quote%s", f.delimiterHint(data[at:end]))
		case !c.quoted:
			c.text = data[at:last]
		}
		cells, at = append(cells, c), next+1
	}
	if len(cells) == 1 && !cells[0].quoted && len(cells[0].text) == 0 {
		cells = cells[:0]
	}
	return cells, data[min(end+1, len(data)):], nil
}

// delimiterHint names the likely cause if a line holds another of the usual delimiters.
func (f *Format) delimiterHint(line []byte) string {
	switch {
	case f.Delimiter != ';' && bytes.Contains(line, []byte{';'}):
		return "; if semicolons separate the fields, use the CSV format with format_csv_delimiter = ';'"
	case f.Delimiter != '\t' && bytes.Contains(line, []byte{'\t'}):
		return "; if tabs separate the fields, use the TSV format"
	case f.Delimiter == '\t' && bytes.Contains(line, []byte{','}) && !bytes.ContainsAny(line, "\t[({") && !bytes.Contains(line, []byte(", ")):
		return "; if commas separate the fields, use the CSV format" // those of a list or a sentence do not count
	}
	return ""
}

// nextRecord returns the cells of the first record that is not blank, or none.
func (f *Format) nextRecord(p piece, data []byte) (cells []cell, rest []byte, err error) {
	for len(cells) == 0 && len(data) > 0 {
		if cells, rest, err = f.split(nil, data); err != nil {
			return nil, nil, p.errorAt(data, err)
		}
		data = rest
	}
	return cells, data, nil
}

func (f *Format) texts(cells []cell) []string {
	texts := make([]string, len(cells))
	for i, c := range cells {
		if texts[i] = string(c.text); f.Style == text.Escaped {
			texts[i] = string(text.Unescape(c.text))
		}
	}
	return texts
}

// columnNames makes a header's names usable: one that is empty or repeated is called after its position.
func columnNames(header []string) []string {
	for i, name := range header {
		if name == "" || slices.Contains(header[:i], name) {
			header[i] = fmt.Sprintf("c%d", i+1)
		}
	}
	return header
}

// respell gives a column's name to a header's word that differs from it only in case or by spaces around it.
func (f *Format) respell(header []string) {
	for i, word := range header {
		at := slices.IndexFunc(f.Columns, func(name string) bool {
			return strings.EqualFold(name, strings.TrimSpace(word)) && !slices.Contains(header, name)
		})
		if at >= 0 && !slices.Contains(f.Columns, word) {
			header[i] = f.Columns[at]
		}
	}
}

// parseTypes returns nil unless every cell names a type.
func (f *Format) parseTypes(cells []cell) (all []*types.Type) {
	for _, name := range f.texts(cells) {
		t, err := types.Parse(name)
		if err != nil || t.String() != name {
			return nil
		}
		all = append(all, t)
	}
	return all
}

// readHeader finds which field is which column, and returns the records after any header.
func (p *parts) readHeader(whole piece) (records []byte, err error) {
	f := p.format
	first, rest, err := f.nextRecord(whole, whole.data)
	if err != nil {
		return nil, err
	}
	header, expected := f.texts(first), f.HeaderLines > 0 || f.ExpectsNames && f.isWords(first)
	if expected {
		f.respell(header)
	}
	names := columnNames(slices.Clone(header))
	stored := slices.DeleteFunc(slices.Clone(f.Columns), func(name string) bool { return slices.Contains(f.Omittable, name) })
	known := 0
	for _, name := range header {
		if slices.Contains(f.Columns, name) {
			known++
		}
	}
	looksLikeNames := known > 0 && (expected || known >= len(stored) || !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(f.Columns, name) }))
	switch records = whole.data; {
	case len(first) == 0:
		names = stored
	case f.HeaderLines > 0 && known == 0:
		return nil, whole.errorAt(whole.data, fmt.Errorf("the header has none of the table's columns%s", f.delimiterHint(whole.data[:lineEnd(whole.data, 0)])))
	case f.HeaderLines > 0 || f.DetectHeader && looksLikeNames:
		second, after, _ := f.nextRecord(whole, rest)
		if records = rest; f.HeaderLines == 2 || f.HeaderLines == 0 && f.parseTypes(second) != nil {
			records = after
		}
	case len(first) == len(stored):
		names = stored
	default:
		names = f.Columns
	}
	for _, name := range names {
		p.targets = append(p.targets, slices.IndexFunc(p.fields, func(field *schema.Field) bool { return field.Name == name }))
	}
	return records, nil
}

func (r *rows) addRecords(p piece, data []byte, targets []int) (err error) {
	f := r.format
	var cells []cell
	var rest []byte
	for ; len(data) > 0; data = rest {
		if cells, rest, err = f.split(cells[:0], data); err != nil {
			return p.errorAt(data, err)
		}
		if len(cells) == 0 && len(targets) == 1 && f.Style != text.CSV { // where nothing else can spell an empty value
			cells = append(cells, cell{})
		}
		if len(cells) == 0 {
			continue
		}
		if len(cells) != len(targets) {
			return p.errorAt(data, f.countError(len(cells), len(targets), data))
		}
		for i, target := range targets {
			if target < 0 {
				continue
			}
			if err := r.add(target, cells[i]); err != nil {
				return p.errorAt(data, fmt.Errorf("column %s: %w", r.fields[target].Name, err))
			}
		}
		r.endRow()
	}
	return nil
}

func (f *Format) countError(found, expected int, record []byte) error {
	return fault.IncorrectData.Errorf("expected %d fields but found %d%s", expected, found, f.delimiterHint(record[:lineEnd(record, 0)]))
}

func (r *rows) add(target int, c cell) error {
	switch column := r.Columns[target]; {
	case c.quoted && column.Type().Kind == types.String:
		column.AppendBytes(c.text)
	case string(c.text) == r.format.Null, len(c.text) == 0 && !column.Type().IsString():
		column.AppendDefault()
	default:
		return r.parsers[target](column, c.text)
	}
	return nil
}
