// Package formats writes blocks in ClickHouse's output formats, for clients and exports alike.
//
// An Encoder makes one file or response. Its lanes encode rows on several cores, and their pieces are written one
// after another. An Output arranges that for several producers, and a Stream also for a single one.
package formats

import (
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"floegate/exec/fault"
	"floegate/exec/settings"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Format is a registry entry.
type Format struct {
	Name        string
	Aliases     []string
	ContentType string
	// Extensions are the endings of the file names that imply this format.
	Extensions []string
	// Appendable means that two outputs without headers make a valid one when joined.
	Appendable bool
	New        func(Header) (Encoder, error)
}

// IsText reports whether the format is meant to be UTF-8.
func (f *Format) IsText() bool { return f.ContentType != octets }

// Header is what is known before the first row.
type Header struct {
	Columns  []types.Field
	Settings *settings.Settings
	Zone     *time.Location
	// Revision selects a native client's block layout for the Native format.
	Revision int
	// Classic has it send only the types of 2018, and others as the nearest of those.
	Classic bool
}

// Summary is what is known after the last row.
type Summary struct {
	// Totals has one row and Extremes two, or else they have none.
	Totals, Extremes vector.Block
	// RowsBeforeLimit is a lower bound, and is set if Limited is.
	Rows, RowsBeforeLimit int64
	Limited               bool
	ReadRows, ReadBytes   int64
	Elapsed               time.Duration
}

// Encoder makes one output. Begin, End and the lanes' Flush never overlap. Lane may be called at any time.
type Encoder interface {
	Begin(w io.Writer) error
	Lane() Lane
	// PieceRows is how many rows a lane should have before it is flushed: 1 if any number will do, and 0 if besides
	// that only one lane may be used.
	PieceRows() int
	End(w io.Writer, summary Summary) error
}

// Lane encodes one goroutine's rows. Add and Seal may run beside any call on another lane.
type Lane interface {
	// Add does not keep the block.
	Add(block vector.Block) error
	// Size returns about how many bytes wait to be flushed.
	Size() int
	// Seal does all that is left to do for the rows so far, short of writing them.
	Seal() error
	// Flush follows Seal. It writes the rows as the next piece of the output, and empties the lane.
	Flush(w io.Writer) error
}

// MaxPieceBytes bounds a piece of wide rows that has not reached PieceRows.
const MaxPieceBytes = 32 << 20

var (
	registry []*Format
	byName   = map[string]*Format{}
)

func register(entries ...Format) {
	for _, format := range entries {
		registry = append(registry, &format)
		for _, name := range append(format.Aliases, format.Name) {
			byName[strings.ToLower(name)] = &format
		}
	}
}

// All returns the formats, ordered by name.
func All() []*Format {
	return slices.SortedFunc(slices.Values(registry), func(a, b *Format) int { return strings.Compare(a.Name, b.Name) })
}

// Find returns the format of a name in any letter case.
func Find(name string) (*Format, error) {
	if format := byName[strings.ToLower(name)]; format != nil {
		return format, nil
	}
	hint := fault.Suggest(name, maps.Keys(byName))
	if at := strings.LastIndexByte(hint, ' ') + 1; at > 0 {
		hint = hint[:at] + byName[hint[at:]].Name
	}
	return nil, fault.UnknownFormat.Errorf("unknown format %s%s", name, hint)
}

// ForExtension returns the format that a file name's ending, such as ".csv", implies, or nil.
func ForExtension(extension string) *Format {
	for _, format := range registry {
		if slices.Contains(format.Extensions, strings.ToLower(extension)) {
			return format
		}
	}
	return nil
}

// TextOptions returns the settings that govern the text of values.
func (h Header) TextOptions() text.Options {
	s := h.Settings
	return text.Options{
		Zone: h.Zone, True: s.BoolTrue, False: s.BoolFalse, Delimiter: s.CSVDelimiter[0], TrailingZeros: s.DecimalTrailingZeros,
		TimeFormat: text.TimeFormat(slices.Index([]string{"simple", "iso", "unix_timestamp"}, s.DateTimeOutputFormat)),
		QuoteInt64: s.JSONQuoteInt64, QuoteDenormals: s.JSONQuoteDenormals, QuoteDecimals: s.JSONQuoteDecimals,
		PlainSlashes: !s.JSONEscapeSlashes, TuplesAsArrays: !s.JSONTuplesAsObjects,
	}
}
