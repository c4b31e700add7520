package tests

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"

	"github.com/ClickHouse/ch-go/proto"

	"floegate/exec/fault"
	"floegate/tests/harness"
)

func nested(before, inner, after string, depth int) string {
	return strings.Repeat(before, depth) + inner + strings.Repeat(after, depth)
}

// numbered joins what a format gives for each number from 1, and for the one before it.
func numbered(format string, count int) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i+1, i)
	}
	return strings.Join(parts, ", ")
}

func TestStatementsBeyondALimit(t *testing.T) {
	node := harness.Start(t, 1, "")[0]
	for _, c := range []struct {
		sql     string
		code    fault.Code
		mention string
	}{
		{"SELECT '" + strings.Repeat("a", 16<<20) + "'", fault.SyntaxError, "16777216"},
		{"SELECT " + strings.Repeat("1,", 1_000_000) + "1", fault.TooBigAST, "2000000"},
		{"SELECT " + nested("(", "1", ")", 100_000), fault.TooDeepRecursion, "1000"},
		{"SELECT 1" + strings.Repeat(" + 1", 100_000), fault.TooDeepAST, "1000"},
		{nested("SELECT * FROM (", "SELECT 1", ")", 101), fault.TooDeepSubqueries, "100"},
		{"WITH t0 AS (SELECT 1), " + numbered("t%d AS (SELECT * FROM t%d UNION ALL SELECT * FROM t%[2]d)", 40) + " SELECT * FROM t40", fault.TooDeepSubqueries, "20000"},
		{"SELECT dummy AS a0, " + numbered("a%[2]d + a%[2]d AS a%[1]d", 60), fault.TooBigAST, "2000000"},
		{"WITH RECURSIVE t AS (SELECT 1 UNION ALL SELECT * FROM t) SELECT * FROM t", fault.TooDeepRecursion, "1000"},
		{"SELECT 1 GROUP BY CUBE(" + numbered("dummy + %d + %d", 17) + ")", fault.BadArguments, "16"},
		{"SELECT CAST([], '" + nested("Array(", "UInt8", ")", 101) + "')", fault.TooDeepRecursion, "nesting"},
		{"SELECT CAST('', 'FixedString(16777216)')", fault.ArgumentOutOfBound, "out of range"},
		{"SELECT repeat(repeat(toString(number), 1000000), 1100) FROM numbers(1)", fault.TooLargeStringSize, "1073741824"},
		{"SELECT range(100000001)", fault.TooLargeArraySize, "100000000"},
		{"SELECT materialize(repeat('a', 1000000)) FROM numbers(300) SETTINGS max_block_size = 1 FORMAT JSONColumns", fault.TooManyRowsOrBytes, "268435456"},
		{export("SELECT number, 1 FROM numbers(4097)", "path = 'p/f', partition_by = 'number'"), fault.BadArguments, "4096"},
		{export("SELECT repeat('a', 513) AS id", "url = 'http://"+node.HTTP+"', index = 'i', id_field = 'id'"), fault.IncorrectData, "512"},
		{"SELECT * FROM checkFilter('events', '" + strings.Repeat(" ", 1<<20+1) + "')", fault.BadArguments, "1048576"},
	} {
		if _, err := node.Try(c.sql); fault.CodeOf(err) != c.code || !strings.Contains(fmt.Sprint(err), c.mention) {
			t.Errorf("%.100s\ngot %.300v\nwant %s that mentions %q", c.sql, err, c.code, c.mention)
		}
	}
}

func TestHTTPRequestsBeyondALimit(t *testing.T) {
	node := harness.Start(t, 1, "")[0]
	node.With("session_id="+strings.Repeat("a", 1001)).Refuses(t, "SELECT 1", fault.BadArguments, "1000 bytes")
	node.With("session_id=a", "session_timeout=3601").Refuses(t, "SELECT 1", fault.InvalidSessionTimeout, "3600")
	call(t, "GET", node.With("query="+strings.Repeat("a", 1<<20+8192)).URL(), "").expect(t, http.StatusRequestHeaderFieldsTooLarge, "")

	long := strings.Repeat("a", 100_000)
	node.With("query_id="+long, "database="+long).Refuses(t, "SELECT '"+long+"'", fault.UnknownDatabase, "")
	node.Expect(t, "SELECT max(greatest(length(query), length(query_id), length(current_database), length(exception))) FROM system.query_log", "16384")

	// A small body that is large once it is decompressed, or parsed.
	var megabyte bytes.Buffer
	zipper := gzip.NewWriter(&megabyte)
	_, err := zipper.Write(bytes.Repeat([]byte(" "), 1<<20))
	harness.Check(t, errors.Join(err, zipper.Close()))
	call(t, "POST", node.URL(), strings.Repeat(megabyte.String(), 100), "Content-Encoding: gzip").expect(t, 400, "the limit is")
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, err := form.CreateFormFile("sent", "sent")
	harness.Check(t, err)
	_, err = io.WriteString(file, strings.Repeat("\n", 1000))
	harness.Check(t, errors.Join(err, form.WriteField("sent_structure", "s FixedString(16000000)"), form.Close()))
	call(t, "POST", node.With("query=SELECT 1").URL(), body.String(), "Content-Type: "+form.FormDataContentType()).expect(t, 500, "268435456")
}

// What only announces too much is refused without waiting for it.
func TestPacketsBeyondALimit(t *testing.T) {
	const revision = 54453
	node := harness.Start(t, 1, "")[0]
	after := func(q proto.Query, rest func(*proto.Buffer)) string {
		var b proto.Buffer
		proto.ClientHello{ProtocolVersion: revision}.Encode(&b)
		q.Stage, q.Info = proto.StageComplete, proto.ClientInfo{Query: proto.ClientQueryInitial, Interface: proto.InterfaceTCP}
		q.EncodeAware(&b, revision)
		rest(&b)
		return string(b.Buf)
	}
	block := func(rows int) func(*proto.Buffer) {
		return func(b *proto.Buffer) {
			b.PutRaw([]byte{byte(proto.ClientCodeData), 0, 0, 1})
			b.PutInt(rows)
			b.PutString("n")
			b.PutString("UInt64")
		}
	}
	settings := make([]proto.Setting, 10_001)
	for i := range settings {
		settings[i].Key = "limit"
	}
	for sent, want := range map[string]string{
		after(proto.Query{ID: strings.Repeat("a", 64<<10+1)}, block(0)): "limit of 65536",
		after(proto.Query{Settings: settings}, block(0)):                "more than 10000 settings",
		after(proto.Query{}, block(32<<20+1)):                           "larger than the limit",
		after(proto.Query{}, block(1<<62)):                              "larger than the limit",
	} {
		if answer := answerTo(t, node, sent); !strings.Contains(answer, want) {
			t.Errorf("got %q, want %q", answer, want)
		}
	}
}
