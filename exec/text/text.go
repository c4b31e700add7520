// Package text turns values into text and text into values, byte for byte as ClickHouse does.
//
// An Appender or a Parser is chosen once for a column's type and then called for each row. Both are safe for
// concurrent use.
package text

import (
	"time"

	"floegate/exec/vector"
)

// Style is one of ClickHouse's ways to write a value.
type Style uint8

// The styles. In all but JSON, the parts of an array, a tuple or a map are Quoted.
const (
	Raw     Style = iota // as toString gives it
	Escaped              // as in TabSeparated: backslash escapes
	Quoted               // as in Values: an SQL literal
	CSV                  // in double quotes where ClickHouse uses them; a tuple is several fields
	JSON
)

// TimeFormat is a value of the setting date_time_output_format.
type TimeFormat uint8

// The formats of a DateTime.
const (
	SimpleTime TimeFormat = iota
	ISOTime
	UnixTime
)

// Options vary a style. The zero value gives ClickHouse's defaults in UTC.
type Options struct {
	// Zone applies to types that name none.
	Zone *time.Location
	// Null, if set, replaces \N in the Raw, Escaped and CSV styles.
	Null *string
	// True and False replace the words true and false outside containers and JSON.
	True, False string
	// Delimiter separates a tuple's fields in CSV, in place of a comma.
	Delimiter  byte
	TimeFormat TimeFormat
	// TrailingZeros writes every digit of a decimal's scale.
	TrailingZeros bool

	// These apply to JSON.
	QuoteInt64, QuoteDenormals, QuoteDecimals, PlainSlashes, TuplesAsArrays bool

	// Strict makes a parser refuse what ClickHouse would wrap, clamp or cut: 300 for an Int8, or February 31.
	Strict bool
	// AnyYear lets a Date32 pass the years 1900 to 2299, as those in lake tables do. Strict implies it.
	AnyYear bool
}

func (o Options) zone() *time.Location {
	if o.Zone == nil {
		return time.UTC
	}
	return o.Zone
}

func (o Options) null(style Style) string {
	switch {
	case style == Quoted:
		return "NULL"
	case style == JSON:
		return "null"
	case o.Null != nil:
		return *o.Null
	}
	return `\N`
}

// Format returns one value as text. It is for constants and messages; a loop wants an Appender.
func Format(v *vector.Vector, row int, style Style, options Options) string {
	return string(NewAppender(v.Type, style, options)(nil, v, row))
}
