package native

import (
	"bytes"
	"testing"

	"github.com/ClickHouse/ch-go/proto"

	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/protocol/formats"
)

// conversation is all that a client of a revision sends for one query with an external table.
func conversation(revision int, via proto.Interface, codec *Codec) []byte {
	var b proto.Buffer
	proto.ClientHello{Name: "test", ProtocolVersion: revision, Database: "d", User: "u", Password: "p"}.Encode(&b)
	if revision >= withAddendum {
		b.PutString("quota")
	}
	q := proto.Query{
		ID: "id", Body: "SELECT 1", Stage: proto.StageComplete, Parameters: []proto.Parameter{{Key: "p", Value: `'it\'s'`}},
		Settings: []proto.Setting{{Key: "limit", Value: "1"}}, Info: proto.ClientInfo{Query: proto.ClientQueryInitial, Interface: via},
	}
	if codec != nil {
		q.Compression = proto.CompressionEnabled
	}
	q.EncodeAware(&b, revision)
	column := vector.OfStrings(types.Of(types.String), "a", "bc")
	header := formats.Header{Revision: revision, Columns: []types.Field{{Name: "s", Type: column.Type}}}
	for _, block := range []vector.Block{{Rows: 2, Columns: []*vector.Vector{column}}, {}} {
		if block.Rows == 0 {
			header.Columns = nil
		}
		DataPacket.Encode(&b)
		b.PutString("sent")
		data, _ := formats.NewNative(header).Append(nil, nil, block)
		if codec != nil {
			data, _ = codec.AppendFrames(nil, data)
		}
		b.PutRaw(data)
	}
	TablesStatusPacket.Encode(&b)
	b.PutInt(1)
	b.PutString("d")
	b.PutString("t")
	return b.Buf
}

// readAll reads packets as a server does, up to the first error.
func readAll(sent []byte) (queries []Query) {
	r := NewReader(bytes.NewReader(sent))
	for code, err := r.Next(); err == nil; code, err = r.Next() {
		switch code {
		case HelloPacket:
			if _, err = r.Hello(); err == nil {
				err = r.Addendum()
			}
		case TablesStatusPacket:
			_, err = r.TablesStatus()
		case QueryPacket:
			var q Query
			if q, err = r.Query(); err == nil {
				queries = append(queries, q)
			}
		}
		if err != nil {
			break
		}
	}
	return queries
}

func FuzzPackets(f *testing.F) {
	for _, revision := range []int{withTextSettings, withReplicaNumbers, Revision} {
		for _, codec := range []*Codec{nil, Codecs["LZ4"], Codecs["ZSTD"]} {
			sent := conversation(revision, proto.InterfaceTCP, codec)
			if got := readAll(sent); len(got) != 1 || got[0].SQL != "SELECT 1" || got[0].External["sent"].Rows().Rows != 2 {
				f.Fatalf("revision %d gave %+v", revision, got)
			}
			f.Add(sent)
		}
	}
	f.Add(conversation(oldestRevision, proto.InterfaceHTTP, nil))
	f.Fuzz(func(t *testing.T, sent []byte) {
		for _, q := range readAll(sent) {
			for name, table := range q.External {
				rows := table.Rows()
				for _, column := range rows.Columns {
					if column.Len != rows.Rows {
						t.Errorf("%s has %d rows, and a column of %d", name, rows.Rows, column.Len)
					}
				}
			}
		}
	})
}
