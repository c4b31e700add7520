package textfile

import (
	"fmt"
	"slices"
	"strings"

	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/tablefuncs/schema"
)

func texts(words []word) []string {
	all := make([]string, len(words))
	for i, w := range words {
		all[i] = w.text
	}
	return all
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

// parseTypes returns nil unless every word names a type.
func parseTypes(words []word) (all []*types.Type) {
	for _, name := range texts(words) {
		t, err := types.Parse(name)
		if err != nil || t.String() != name {
			return nil
		}
		all = append(all, t)
	}
	return all
}

// readHeader finds which field is which column, and returns where the records after any header start.
func (p *parts) readHeader(s *splitter) (records int, err error) {
	f := s.Format
	first, start, rest, err := s.nextRecord(0)
	if err != nil {
		return 0, err
	}
	header, expected := texts(first), f.HeaderLines > 0 || f.ExpectsNames && isWords(first)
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
	switch {
	case len(first) == 0:
		names = stored
	case f.HeaderLines > 0 && known == 0:
		return 0, s.errorAt(start, fmt.Errorf("the header has none of the table's columns%s", f.delimiterHint(s.data[start:])))
	case f.HeaderLines > 0 || f.DetectHeader && looksLikeNames:
		second, _, after, _ := s.nextRecord(rest)
		if records = rest; f.HeaderLines == 2 || f.HeaderLines == 0 && parseTypes(second) != nil {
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

func (r *rows) addRecords(at int, targets []int) (err error) {
	var wanted []int
	for i, target := range targets {
		if target >= 0 {
			wanted = append(wanted, i)
		}
	}
	var cells []cell
	var next int
	for ; at < len(r.data); at = next {
		if cells, next, err = r.split(cells[:0], at); err != nil {
			return r.errorAt(at, err)
		}
		if len(cells) == 0 && len(targets) == 1 && r.Style != text.CSV { // where nothing else can spell an empty value
			cells = append(cells, cell{})
		}
		if len(cells) == 0 {
			continue
		}
		if len(cells) != len(targets) {
			return r.countError(at, len(cells), len(targets))
		}
		for _, i := range wanted {
			if err := r.add(&r.columns[targets[i]], cells[i]); err != nil {
				return err
			}
		}
		r.endRow(len(wanted))
	}
	return nil
}

func (s *splitter) countError(at, found, expected int) error {
	return s.errorAt(at, fmt.Errorf("expected %d fields but found %d%s", expected, found, s.delimiterHint(s.data[at:])))
}
