package native

import (
	"slices"
	"sync"
	"time"

	"github.com/ClickHouse/ch-go/compress"
	"github.com/ClickHouse/ch-go/proto"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/protocol/formats"
)

// The packets that are only a code.
var (
	Pong        = []byte{byte(proto.ServerCodePong)}
	EndOfStream = []byte{byte(proto.ServerCodeEndOfStream)}
)

// HelloReply accepts a client.
func HelloReply(revision int, zone, displayName string) []byte {
	hello := proto.ServerHello{Name: "ClickHouse", Major: 25, Minor: 8, Patch: 1, Revision: Revision, Timezone: zone, DisplayName: displayName}
	var b proto.Buffer
	hello.EncodeAware(&b, revision)
	return b.Buf
}

// Exception ends a query, or refuses a client.
func Exception(code fault.Code, message string) []byte {
	var b proto.Buffer
	proto.ServerCodeException.Encode(&b)
	(&proto.Exception{Code: proto.Error(code), Name: "DB::Exception", Message: "DB::Exception: " + message}).EncodeAware(&b, Revision)
	return b.Buf
}

// TablesStatusReply says that the tables are not replicated.
func TablesStatusReply(tables []TableName) []byte {
	var b proto.Buffer
	proto.ServerCodeTablesStatus.Encode(&b)
	b.PutInt(len(tables))
	for _, table := range tables {
		b.PutString(table.Database)
		b.PutString(table.Name)
		b.PutBool(false)
	}
	return b.Buf
}

// Progress makes the packets that tell a client what has happened since the last one.
type Progress struct {
	Revision int
	sent     proto.Progress
}

// Append appends the next packet.
func (p *Progress) Append(out []byte, q *query.Context) []byte {
	since := func(sent *uint64, now int64) uint64 {
		increase := max(uint64(max(now, 0)), *sent) - *sent
		*sent += increase
		return increase
	}
	now, sent, b := q.Progress, &p.sent, proto.Buffer{Buf: out}
	proto.ServerCodeProgress.Encode(&b)
	proto.Progress{
		Rows: since(&sent.Rows, now.ReadRows.Load()), Bytes: since(&sent.Bytes, now.ReadBytes.Load()),
		TotalRows: since(&sent.TotalRows, now.TotalRows.Load()), ElapsedNs: since(&sent.ElapsedNs, int64(time.Since(q.Start))),
		WroteRows: since(&sent.WroteRows, now.WrittenRows.Load()), WroteBytes: since(&sent.WroteBytes, now.WrittenBytes.Load()),
	}.EncodeAware(&b, p.Revision)
	return b.Buf
}

var logColumns, _ = types.ParseStructure("event_time DateTime, event_time_microseconds UInt32, host_name String, " +
	"query_id String, thread_id UInt64, priority Int8, source String, text String")

// Log is a line of the server's log at the level information. It is empty for a client that takes none.
func Log(revision int, q *query.Context, line string) []byte {
	const information = 6
	if revision < withServerLogs {
		return nil
	}
	columns, now, text := logColumns, time.Now(), types.Of(types.String)
	thread := vector.Of(columns[4].Type, uint64(0))
	if revision < withTextSettings {
		columns, thread = slices.Clone(columns), vector.Of(types.Of(types.UInt32), uint32(0))
		columns[4] = types.Field{Name: "thread_number", Type: thread.Type}
	}
	row := vector.Block{Rows: 1, Columns: []*vector.Vector{
		vector.Of(columns[0].Type, uint32(now.Unix())), vector.Of(columns[1].Type, uint32(now.Nanosecond()/1000)),
		vector.OfStrings(text, q.Node.Name), vector.OfStrings(text, q.ID), thread, vector.Of(columns[5].Type, int8(information)),
		vector.OfStrings(text, "executeQuery"), vector.OfStrings(text, line),
	}}
	packet, _ := formats.NewNative(formats.Header{Columns: columns, Revision: revision}).Append([]byte{byte(proto.ServerCodeLog), 0}, nil, row)
	return packet
}

// Codec makes compression frames. It is safe for concurrent use.
type Codec struct{ writers sync.Pool }

func newCodec(method compress.Method) *Codec {
	return &Codec{sync.Pool{New: func() any { return compress.NewWriter(compress.LevelZero, method) }}}
}

var lz4, stored = newCodec(compress.LZ4), newCodec(compress.None)

// Codecs has an entry for each value of network_compression_method.
var Codecs = map[string]*Codec{"LZ4": lz4, "LZ4HC": lz4, "ZSTD": newCodec(compress.ZSTD), "NONE": stored}

const frameBytes = 1 << 20

// AppendFrames appends data in compressed frames.
func (c *Codec) AppendFrames(out, data []byte) ([]byte, error) {
	w := c.writers.Get().(*compress.Writer)
	defer c.writers.Put(w)
	for part := range slices.Chunk(data, frameBytes) {
		if err := w.Compress(part); err != nil {
			return out, err
		}
		out = append(out, w.Data...)
	}
	return out, nil
}

// NewEncoder returns the encoder of a result's packets, from its header to its profile. Each write is whole packets.
// The codec is nil for no compression.
func NewEncoder(h formats.Header, codec *Codec) (formats.Encoder, error) {
	h.Classic = h.Revision < withTextSettings
	blocks := formats.NewNative(h)
	packets := func(code proto.ServerCode) formats.AppendBlock {
		var plain []byte
		return func(out []byte, a *vector.Arena, block vector.Block) ([]byte, error) {
			if out = append(out, byte(code), 0); codec == nil {
				return blocks.Append(out, a, block)
			}
			plain, _ = blocks.Append(plain[:0], a, block)
			return codec.AppendFrames(out, plain)
		}
	}
	head, err := packets(proto.ServerCodeData)(nil, nil, vector.Block{})
	tail := func(s formats.Summary) []byte {
		var b proto.Buffer
		if s.Totals.Rows > 0 { // a codec that took the header takes these too
			b.Buf, _ = packets(proto.ServerCodeTotals)(b.Buf, nil, s.Totals)
		}
		if s.Extremes.Rows > 0 {
			b.Buf, _ = packets(proto.ServerCodeExtremes)(b.Buf, nil, s.Extremes)
		}
		// Without CalculatedRowsBeforeLimit, clickhouse-client 18.16 crashes.
		proto.Profile{
			Rows: uint64(s.Rows), Blocks: 1, AppliedLimit: s.Limited, RowsBeforeLimit: uint64(s.RowsBeforeLimit), CalculatedRowsBeforeLimit: true,
		}.EncodeAware(&b, h.Revision)
		return b.Buf
	}
	return &formats.Chunks{Head: head, NewAppender: func() formats.AppendBlock { return packets(proto.ServerCodeData) }, Tail: tail}, err
}

// AppendEmptyBlock appends the packet that ends a result's rows.
func AppendEmptyBlock(out []byte, revision int, codec *Codec) ([]byte, error) {
	out = append(out, byte(proto.ServerCodeData), 0)
	block, _ := formats.NewNative(formats.Header{Revision: revision}).Append(nil, nil, vector.Block{})
	if codec == nil {
		return append(out, block...), nil
	}
	return codec.AppendFrames(out, block)
}
