// Package native is the server's side of ClickHouse's native protocol: the packets, without their meaning.
//
// ch-go supplies the packet codes, the compression frames and the layouts that a server sends. What clients send is
// decoded here, since ch-go refuses clickhouse-client 18.16 and remote(), and trusts the sizes that a peer announces.
package native

import (
	"bufio"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/ClickHouse/ch-go/compress"
	"github.com/ClickHouse/ch-go/proto"

	"floegate/exec/fault"
	"floegate/exec/settings"
	"floegate/exec/text"
	"floegate/protocol/formats"
)

// Revision is the newest revision of the protocol that floegate speaks.
const Revision = 54460

// The revisions at which fields appeared.
const (
	oldestRevision     = 54060
	withPatchVersion   = 54401
	withServerLogs     = 54406
	withTextSettings   = 54429
	withSecret         = 54441
	withTracing        = 54442
	withForwardedFor   = 54443
	withReferer        = 54447
	withDepth          = 54448
	withStartTime      = 54449
	withReplicaNumbers = 54453
	withAddendum       = 54458
	withParameters     = 54459
)

// The packets that a client sends.
const (
	HelloPacket        = proto.ClientCodeHello
	QueryPacket        = proto.ClientCodeQuery
	DataPacket         = proto.ClientCodeData
	CancelPacket       = proto.ClientCodeCancel
	PingPacket         = proto.ClientCodePing
	TablesStatusPacket = proto.ClientTablesStatusRequest
	scalarPacket       = proto.ClientCode(7)
)

const (
	maxWord       = 64 << 10
	maxText       = 16 << 20
	maxEntries    = 10_000
	completeStage = 2
)

// Reader decodes a client's packets. Packets have no length, so after an error the connection is of no use.
type Reader struct {
	// Revision is the negotiated one, once Hello has been read.
	Revision int
	buffered *bufio.Reader
	in       formats.Input
}

// NewReader returns a reader that holds little memory while the client is idle.
func NewReader(from io.Reader) *Reader {
	buffered := bufio.NewReader(from)
	return &Reader{buffered: buffered, in: formats.Input{From: buffered}}
}

// Next waits for a packet and returns its code.
func (r *Reader) Next() (proto.ClientCode, error) {
	r.in.Budget = formats.MaxInputBytes
	code, err := r.buffered.ReadByte()
	return proto.ClientCode(code), err
}

func (r *Reader) word() string { return r.in.Text(maxWord) }

// skip passes fields: s is a string, v a varint, and a digit that many bytes. Each is there from its revision on.
func (r *Reader) skip(revision int, fields string) {
	for i := 0; i < len(fields) && r.Revision >= revision; i++ {
		switch fields[i] {
		case 's':
			r.word()
		case 'v':
			r.in.Number()
		default:
			r.in.Fixed(int(fields[i] - '0'))
		}
	}
}

// Hello opens a connection.
type Hello struct{ ClientName, Database, User, Password string }

// Hello reads the rest of that packet.
func (r *Reader) Hello() (Hello, error) {
	hello := Hello{ClientName: r.word()}
	r.skip(0, "vv")
	r.Revision = int(min(r.in.Number(), Revision))
	hello.Database, hello.User, hello.Password = r.word(), r.word(), r.word()
	if r.Revision < oldestRevision {
		r.in.Fail(fault.NotImplemented.Errorf("protocol revision %d is not supported; the oldest is %d", r.Revision, oldestRevision))
	}
	return hello, r.in.Err
}

// Addendum reads what newer clients send after the server's Hello.
func (r *Reader) Addendum() error {
	r.skip(withAddendum, "s")
	return r.in.Err
}

// Setting is a value that a client sends with a query.
type Setting struct {
	Name, Value string
	// Important settings must be known to the server.
	Important bool
}

// Query is a statement and all that came with it.
type Query struct {
	ID, SQL    string
	Settings   []Setting
	Parameters map[string]string
	External   map[string]*formats.Table
	Compressed bool
	// Partial asks for intermediate states, as a distributed ClickHouse query does.
	Partial bool
}

// Query reads the rest of that packet, and the blocks that follow it.
func (r *Reader) Query() (Query, error) {
	q := Query{ID: r.word()}
	r.skipClientInfo()
	q.Settings = r.settings()
	r.skip(withSecret, "s")
	q.Partial, q.Compressed, q.SQL = r.in.Number() != completeStage, r.in.Number() != 0, r.in.Text(maxText)
	if r.Revision >= withParameters {
		for _, parameter := range r.settings() {
			if q.Parameters == nil {
				q.Parameters = map[string]string{}
			}
			q.Parameters[parameter.Name] = unquote(parameter.Value)
		}
	}
	r.readTables(&q)
	return q, r.in.Err
}

func unquote(value string) string {
	if len(value) < 2 || !strings.HasPrefix(value, "'") || !strings.HasSuffix(value, "'") {
		return value
	}
	return string(text.Unescape([]byte(value[1 : len(value)-1])))
}

func (r *Reader) skipClientInfo() {
	const tcp, http = 1, 2
	if kind := r.in.Fixed(1); kind == 0 {
		return
	}
	r.skip(0, "sss")
	r.skip(withStartTime, "8")
	via := r.in.Fixed(1)
	switch via {
	case tcp:
		r.skip(0, "sssvvv")
	case http:
		r.skip(0, "1s")
		r.skip(withForwardedFor, "s")
		r.skip(withReferer, "s")
	}
	r.skip(0, "s")
	if r.skip(withDepth, "v"); via == tcp {
		r.skip(withPatchVersion, "v")
	}
	if r.Revision >= withTracing && r.in.Fixed(1) != 0 {
		r.skip(0, "888s1")
	}
	r.skip(withReplicaNumbers, "vvv")
}

func (r *Reader) settings() (all []Setting) {
	for name := r.word(); name != ""; name = r.word() {
		setting := Setting{Name: name, Important: true}
		switch {
		case len(all) == maxEntries:
			r.in.Fail(fault.BadArguments.Errorf("a query has more than %d settings or parameters", maxEntries))
		case r.Revision >= withTextSettings:
			setting.Important, setting.Value = r.in.Number()&1 != 0, r.in.Text(maxText)
		default:
			setting.Value = r.binarySetting(name)
		}
		all = append(all, setting)
	}
	return all
}

func (r *Reader) binarySetting(name string) string {
	switch settings.EncodingOf(name) {
	case settings.Unsigned:
		return strconv.FormatUint(min(r.in.Number(), math.MaxInt64), 10)
	case settings.Signed:
		zigzag := r.in.Number()
		return strconv.FormatInt(int64(zigzag>>1)^-int64(zigzag&1), 10)
	case settings.Text:
		return r.word()
	}
	r.in.Fail(fault.UnknownSetting.Errorf("unknown setting '%.100s'", name))
	return ""
}

// readTables reads up to the empty block that ends a query's data.
func (r *Reader) readTables(q *Query) {
	var blocks io.Reader = r.buffered
	if q.Compressed {
		blocks = compress.NewReader(r.buffered)
	}
	for r.in.Err == nil {
		code := proto.ClientCode(r.in.Fixed(1))
		if code != DataPacket && code != scalarPacket {
			r.in.Fail(fault.UnexpectedPacketFromClient.Errorf("packet %d came where a query's data should", code))
		}
		name := r.word()
		r.in.From = blocks
		fields, block := r.in.Block(r.Revision)
		r.in.From = r.buffered
		switch {
		case r.in.Err != nil || code == DataPacket && len(fields) == 0:
			return
		case code == scalarPacket:
			continue
		case q.External == nil:
			q.External = map[string]*formats.Table{}
		}
		if name == "" {
			name = "_data"
		}
		if q.External[name] == nil {
			q.External[name] = new(formats.Table)
		}
		r.in.Fail(q.External[name].Add(fields, block))
	}
}

// TableName is a table that a ClickHouse server asks about before it queries it.
type TableName struct{ Database, Name string }

// TablesStatus reads the rest of that packet.
func (r *Reader) TablesStatus() (tables []TableName, _ error) {
	for count := r.in.Number(); count > 0 && r.in.Err == nil; count-- {
		if tables = append(tables, TableName{r.word(), r.word()}); len(tables) > maxEntries {
			r.in.Fail(fault.BadArguments.Errorf("the status of more than %d tables was asked for", maxEntries))
		}
	}
	return tables, r.in.Err
}
