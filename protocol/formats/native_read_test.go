package formats

import (
	"bytes"
	"runtime/metrics"
	"testing"

	"github.com/ClickHouse/ch-go/proto"

	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func nativeFile(t testing.TB, fields []types.Field, rows vector.Block) []byte {
	file, err := NewNative(Header{Columns: fields}).Append(nil, nil, rows)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// A file is refused, without the memory that it announces, or holds rows that survive being written and read again.
func FuzzReadNative(f *testing.F) {
	for name, value := range map[string]string{
		"UInt8": "1", "Nullable(Int64)": "NULL", "Float32": "1.5", "Bool": "true", "String": "'text'", "FixedString(3)": "'abc'",
		"Date32": "'2026-03-01'", "DateTime64(3, 'UTC')": "'2026-03-01 10:00:00.123'", "Decimal(9, 2)": "-1.25", "Decimal(38, 2)": "1.25",
		"UUID": "'00112233-4455-6677-8899-aabbccddeeff'", "IPv6": "'::1'", "Enum8('a' = 1)": "'a'", "Nullable(Nothing)": "NULL",
		"LowCardinality(String)": "'a'", "LowCardinality(Nullable(FixedString(2)))": "NULL", "Array(Array(LowCardinality(UInt16)))": "[[1],[]]",
		"Map(String, Nullable(UInt8))": "{'a':1}", "Tuple(a UInt8, b Tuple())": "(1,())", "IntervalDay": "2",
	} {
		t, err := types.Parse(name)
		if err != nil {
			f.Fatal(err)
		}
		column, err := text.Parse(t, value, text.Quoted, text.Options{})
		if err != nil {
			f.Fatal(name, err)
		}
		rows := vector.NewBlockBuilder([]*types.Type{t}, nil)
		for range 3 {
			rows.Append(vector.Block{Rows: 1, Columns: []*vector.Vector{column}})
		}
		f.Add(nativeFile(f, []types.Field{{Name: "c", Type: t}}, rows.Block()))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		before := allocated()
		fields, rows, err := ReadNative(file)
		if used := allocated() - before; used > 32<<20+uint64(len(file)*len(file)) {
			t.Fatalf("%d bytes took %d", len(file), used)
		}
		if err != nil || rows.Rows == 0 {
			return
		}
		_, again, err := ReadNative(nativeFile(t, fields, rows))
		if err != nil || again.Rows != rows.Rows {
			t.Fatalf("%d rows came back as %d: %v", rows.Rows, again.Rows, err)
		}
		for i, column := range rows.Columns {
			write := text.NewAppender(column.Type, text.Quoted, text.Options{})
			for row := range rows.Rows {
				if was, is := write(nil, column, row), write(nil, again.Columns[i], row); string(was) != string(is) {
					t.Fatalf("%s came back as %s", was, is)
				}
			}
		}
	})
}

func TestRepeatedDictionaryEntriesCountTowardTheLimit(t *testing.T) {
	const width, rows = 1000, 100
	for _, name := range []string{"LowCardinality(FixedString(1000))", "LowCardinality(Nullable(FixedString(1000)))"} {
		var file proto.Buffer
		file.PutInt(1)
		file.PutInt(rows)
		file.PutString("c")
		file.PutString(name)
		for _, word := range []uint64{1, 0, 1} { // the version, the flags and the number of entries
			file.PutUInt64(word)
		}
		file.PutRaw(make([]byte, width))
		file.PutUInt64(rows)
		file.PutRaw(make([]byte, rows))
		for budget, fits := range map[int]bool{width * rows / 2: false, width * rows * 2: true} {
			in := Input{From: bytes.NewReader(file.Buf), Budget: budget}
			if in.Block(0); (in.Err == nil) != fits {
				t.Errorf("%s within %d bytes: %v", name, budget, in.Err)
			}
		}
	}
}
