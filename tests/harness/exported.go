package harness

import (
	"slices"
	"strings"
	"testing"
)

// Awkward selects, from the table events, values with all that could break a delimited file.
const Awkward = `SELECT event_id, url || ['', '|', '""', '\n', '\\', '\0', '\r\n', ',', '日本語億', '😀'][event_id % 10 + 1] AS text,
	[NULL, '', '""', '|'][event_id % 4 + 1] AS short FROM icebergLocal('events')`

// null stands for NULL among the fields of a row.
const null = "\x01"

// ReadDelimited is an independent reader of exportdata's text. It returns the rows in order of their text, each as its
// fields joined by byte 2.
func ReadDelimited(content, separator string) (rows []string) {
	var fields []string
	var field []byte
	for i, start := 0, 0; i < len(content); {
		endsRow := content[i] == '\n'
		switch {
		case content[i] == '\\':
			field, i = append(field, content[i+1]), i+2
		case endsRow || strings.HasPrefix(content[i:], separator):
			value, special := map[string]string{"": null, `""`: ""}[content[start:i]]
			if !special {
				value = string(field)
			}
			if fields, field = append(fields, value), nil; endsRow {
				rows, fields, i = append(rows, strings.Join(fields, "\x02")), nil, i+1
			} else {
				i += len(separator)
			}
			start = i
		default:
			field, i = append(field, content[i]), i+1
		}
	}
	slices.Sort(rows)
	return rows
}

// ExpectAwkward checks that delimited text holds exactly the rows of Awkward.
func (n Node) ExpectAwkward(t testing.TB, content, separator string) {
	t.Helper()
	joined := n.Query(t, `SELECT concat(toString(event_id), '\x02', text, '\x02', ifNull(short, '\x01'), '\x03') FROM (`+Awkward+") FORMAT TSVRaw")
	want := slices.Sorted(strings.SplitSeq(strings.TrimSuffix(joined, "\x03"), "\x03\n"))
	if got := ReadDelimited(content, separator); !slices.Equal(got, want) {
		t.Errorf("the export has %d rows, the source %d, and they differ:\n%q\n%q", len(got), len(want), got[:min(len(got), 5)], want[:5])
	}
}
