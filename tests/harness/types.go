package harness

import (
	"fmt"
	"strings"

	"floegate/exec/types"
)

// TypedValue is a value that is hard to get right, as CAST reads it and toString writes it.
type TypedValue struct{ Type, Text string }

// EveryType has a value of each kind of type that clients share with floegate.
var EveryType = []TypedValue{
	{"Bool", "true"}, {"UInt8", "255"}, {"UInt16", "65535"}, {"UInt32", "4294967295"}, {"UInt64", "18446744073709551615"},
	{"Int8", "-128"}, {"Int16", "-32768"}, {"Int32", "-2147483648"}, {"Int64", "-9223372036854775807"},
	{"Float32", "0.5"}, {"Float64", "-1.5e-300"},
	{"Decimal(9, 2)", "-1234567.89"}, {"Decimal(18, 4)", "12345678901234.5678"}, {"Decimal(38, 10)", "-123456789012345678.0123456789"},
	{"String", "tab\t 'quote' back\\slash\n日本"}, {"FixedString(3)", "abc"}, {"UUID", "61f0c404-5cb3-11e7-907b-a6006ad3dba0"},
	{"IPv4", "192.0.2.1"}, {"IPv6", "2001:db8::1"}, {"Date", "2026-03-01"}, {"Date32", "1950-01-31"},
	{"DateTime('UTC')", "2026-03-01 12:34:56"}, {"DateTime64(6, 'UTC')", "2026-03-01 12:34:56.123456"},
	{"Enum8('a' = 1, 'b' = 2)", "b"}, {"Enum16('x' = 1000)", "x"}, {"Nullable(Int32)", "7"}, {"LowCardinality(String)", "low"},
	{"LowCardinality(Nullable(String))", "lower"}, {"Array(Nullable(Int32))", "[1,NULL]"}, {"Array(Array(String))", "[['a'],[]]"},
	{"Array(LowCardinality(String))", "['a','b','a']"}, {"Tuple(Int32, String)", "(1,'x')"}, {"Map(String, Int32)", "{'k':1}"},
}

// SelectValues is a query of one row, whose columns c0, c1 and so on have the values.
func SelectValues(values []TypedValue) string {
	columns := make([]string, len(values))
	for i, value := range values {
		source := types.Quote(value.Text)
		if strings.HasPrefix(value.Type, "Map") { // ClickHouse casts no string to a map
			source = strings.NewReplacer("{", "map(", ":", ",", "}", ")").Replace(value.Text)
		}
		columns[i] = fmt.Sprintf("CAST(%s, %s) AS c%d", source, types.Quote(value.Type), i)
	}
	return "SELECT " + strings.Join(columns, ", ")
}

// SelectChanged is a query of one String, which lists the types whose column in a table does not hold its value.
func SelectChanged(values []TypedValue, table string) string {
	checks := make([]string, len(values))
	for i, value := range values {
		checks[i] = fmt.Sprintf("if(ifNull(toString(c%d) = %s, 0), '', %s)", i, types.Quote(value.Text), types.Quote(value.Type+" "))
	}
	return "SELECT concat('changed: ', " + strings.Join(checks, ", ") + ", 'end') AS verdict FROM " + table
}

// NothingChanged is what SelectChanged gives after a faithful round trip.
const NothingChanged = "changed: end"
