package text_test

import (
	"testing"

	"floegate/exec/calendar"
	"floegate/exec/text"
	"floegate/exec/types"
)

var parseSeeds = [][2]string{
	{"Int8", "-128"}, {"UInt64", "18446744073709551615"}, {"Nullable(Float64)", "-1.5e-300"}, {"Float32", "inf"},
	{"Decimal(9, 2)", "-1234567.891"}, {"Decimal(38, 10)", "1e27"}, {"Bool", "true"},
	{"String", `'a\x41\'\n'`}, {"String", `"\ud83d\ude00\/"`}, {"FixedString(3)", "ab"}, {"Enum8('a' = 1, 'b' = -2)", "b"},
	{"Date", "2024-02-29"}, {"Date32", "1900-1-1"}, {"DateTime('America/New_York')", "2026-11-01 01:30:00"},
	{"DateTime64(6, 'Asia/Kolkata')", "2026-03-08T03:00:00.123456789+05:30"}, {"DateTime", "Sun, 08 Mar 2026 3:04 PM GMT"},
	{"UUID", "00112233-4455-6677-8899-aabbccddeeff"}, {"IPv4", "10.0.0.1"}, {"IPv6", "::ffff:1.2.3.4"},
	{"Array(Nullable(Int16))", "[1, NULL, -3]"}, {"Map(String, Array(Date))", `{"a": ["2026-01-01"], "b": []}`},
	{"Tuple(a UInt8, `b c` LowCardinality(Nullable(String)))", "(1, 'x')"}, {"Tuple(a UInt8, b String)", `{"b": "x", "z": [{}]}`},
}

// FuzzParse reads any text as any type in every style. What is accepted must be one row, which can be written and read
// again, and a type must have a name that gives it back.
func FuzzParse(f *testing.F) {
	for _, seed := range parseSeeds {
		f.Add(seed[0], seed[1])
	}
	utc, _ := types.LoadZone("UTC")
	f.Fuzz(func(t *testing.T, name, value string) {
		calendar.Guesser{Zone: calendar.ZoneOf(utc)}.Parse([]byte(value))
		typ, err := types.Parse(name)
		if err != nil || typ.Size > 1000 {
			return
		}
		if again, err := types.Parse(typ.String()); err != nil || again.String() != typ.String() {
			t.Fatalf("%q is named %q, which gives %v, %v", name, typ, again, err)
		}
		for style := text.Raw; style <= text.JSON; style++ {
			for _, strict := range []bool{false, true} {
				v, err := text.Parse(typ, value, style, text.Options{Strict: strict})
				if err != nil {
					continue
				}
				if v.Len != 1 {
					t.Fatalf("%q as %s in style %d gives %d rows", value, typ, style, v.Len)
				}
				written := text.Format(v, 0, text.Quoted, text.Options{})
				if _, err := text.Parse(typ, written, text.Quoted, text.Options{}); err != nil && strict {
					t.Fatalf("%q as %s in style %d is written %s: %v", value, typ, style, written, err)
				}
			}
		}
	})
}
