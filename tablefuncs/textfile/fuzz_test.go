package textfile

import (
	"bytes"
	"testing"

	"floegate/exec/query"
	"floegate/exec/text"
	"floegate/exec/vector"
	"floegate/tablefuncs/schema"
)

// checkCuts makes sure that wherever a file's first piece may end, a record does.
func checkCuts(t *testing.T, f *Format, data []byte) {
	s, ends := f.newSplitter(nil, piece{data: data}), map[int]bool{0: true}
	for at := 0; at < len(data); ends[at] = true {
		var err error
		if _, at, err = s.split(nil, at); err != nil {
			return
		}
	}
	for size := range data {
		if cut := f.wholeRecords(data[:size]); !ends[cut] {
			t.Fatalf("the first %d bytes are cut at %d, within a record", size, cut)
		}
	}
}

func FuzzText(f *testing.F) {
	formats := []string{"CSV", "TSV", "TSVRaw", "JSONEachRow"}
	for format, seeds := range [][]string{
		{"id,name,day\r\n1, \"a,\"\"b\n\" ,2026-01-02\r\n\r\n2,5\" disk,\\N\n", "sep=;\n\"\";\"\n\"\n1.5;\"x\"\"\"\n"},
		{"a\tb\nInt8\tArray(String)\n1\t['x\\ty']\n\\N\t[]\n", "a\\\nb\\\\\n\\\tc\n"},
		{"a\\\t2026-01-02 03:04:05.6\n"},
		{`{"a":1,"b":"x\u00e9\ud83d\ude00\"","c":[{"d":null}]}` + "\n" + `{ "b" : null , "a" : -2.5e3 }`, `[{"a":true},{}]`},
	} {
		for _, seed := range seeds {
			f.Add(uint8(format), []byte(seed))
		}
	}
	q := query.Standalone()
	f.Fuzz(func(t *testing.T, choice uint8, data []byte) {
		format := Find(q, formats[int(choice)%len(formats)])
		if format.Style != text.JSON {
			checkCuts(t, format, data[:min(len(data), 300)])
		}
		columns, err := format.Infer(q, "", bytes.NewReader(data))
		if err != nil || len(columns) == 0 {
			return
		}
		var fields []*schema.Field
		for _, column := range columns {
			fields, format.Columns = append(fields, schema.Named(column.Name, column.Type)), append(format.Columns, column.Name)
		}
		parts, err := format.Open(q, "", bytes.NewReader(data), fields)
		if err != nil {
			t.Fatal(err)
		}
		part, err := parts.Next()
		if err != nil {
			return
		}
		_ = part.Decode(func(block vector.Block) error {
			for _, column := range block.Columns {
				if column.Clone().Len != block.Rows {
					t.Errorf("a column has %d of %d rows", column.Len, block.Rows)
				}
			}
			return nil
		})
	})
}
