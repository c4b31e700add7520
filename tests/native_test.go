package tests

import (
	"context"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/ClickHouse/ch-go"
	"github.com/ClickHouse/ch-go/proto"

	"floegate/exec/fault"
	"floegate/protocol/formats"
	"floegate/tests/harness"
)

func dial(t *testing.T, node harness.Node, compression ch.Compression) *ch.Client {
	client, err := ch.Dial(t.Context(), ch.Options{Address: node.TCP, Compression: compression})
	harness.Check(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func oneString(t *testing.T, client *ch.Client, q ch.Query) string {
	t.Helper()
	var column proto.ColStr
	q.Result = proto.ResultColumn{Data: &column}
	harness.Check(t, client.Do(t.Context(), q))
	return column.First()
}

func TestChGo(t *testing.T) {
	node := harness.Start(t, 1, "")[0]
	// ch-go infers the columns of a result, but not those of tuples and maps.
	values := slices.DeleteFunc(slices.Clone(harness.EveryType), func(v harness.TypedValue) bool {
		return new(proto.ColAuto).Infer(proto.ColumnType(v.Type)) != nil || strings.Contains(v.Type, "(Nullable(String")
	})
	for _, compression := range []ch.Compression{ch.CompressionDisabled, ch.CompressionLZ4, ch.CompressionZSTD} {
		client := dial(t, node, compression)
		harness.Check(t, client.Ping(t.Context()))
		var results proto.Results
		harness.Check(t, client.Do(t.Context(), ch.Query{Body: harness.SelectValues(values), Result: results.Auto()}))
		check := ch.Query{Body: harness.SelectChanged(values, "sent"), ExternalTable: "sent"}
		for i, column := range results {
			data := column.Data.(proto.Column)
			if strings.HasPrefix(values[i].Type, "Decimal") { // whose scale ch-go forgets
				data = proto.Alias(data, proto.ColumnType(values[i].Type))
			}
			check.ExternalData = append(check.ExternalData, proto.InputColumn{Name: column.Name, Data: data})
		}
		if verdict := oneString(t, client, check); verdict != harness.NothingChanged {
			t.Error(verdict)
		}
		if err := client.Do(t.Context(), ch.Query{Body: "SELECT * FROM nothing"}); !ch.IsErr(err, proto.ErrUnknownTable) {
			t.Errorf("an unknown table gave %v", err)
		}
		harness.Check(t, client.Do(t.Context(), ch.Query{Body: "USE system"}))
		listed := oneString(t, client, ch.Query{
			Body: "SELECT name FROM columns WHERE table = {table:String}", Parameters: ch.Parameters(map[string]any{"table": "warnings"}),
		})
		if listed != "message" {
			t.Errorf("system.warnings has the column %s", listed)
		}
	}
}

func TestNativeStreamKeepsOrderAndReportsProgress(t *testing.T) {
	const count = 300_000
	var numbers proto.ColUInt64
	var next, read uint64
	var logs []ch.Log
	harness.Check(t, dial(t, harness.Start(t, 1, "")[0], ch.CompressionLZ4).Do(t.Context(), ch.Query{
		Body:     "SELECT number FROM numbers(300000)",
		Settings: []ch.Setting{{Key: "network_compression_method", Value: "zstd"}, {Key: "send_logs_level", Value: "debug"}, {Key: "unheard_of", Value: "1"}},
		Result:   proto.ResultColumn{Data: &numbers},
		OnResult: func(context.Context, proto.Block) error {
			for _, n := range numbers {
				if next++; n != next-1 {
					t.Fatalf("row %d is %d", next-1, n)
				}
			}
			return nil
		},
		OnProgress: func(_ context.Context, p proto.Progress) error { read += p.Rows; return nil },
		OnLogs:     func(_ context.Context, lines []ch.Log) error { logs = append(logs, lines...); return nil },
	}))
	if next != count || read != count || len(logs) != 1 || !strings.Contains(logs[0].Text, "300000 rows") {
		t.Errorf("%d rows came, %d were reported, and the log is %v", next, read, logs)
	}
}

func TestNativeCancelStopsTheQuery(t *testing.T) {
	node := harness.Start(t, 1, "")[0]
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var sum proto.ColUInt64
	_ = dial(t, node, ch.CompressionDisabled).Do(ctx, ch.Query{
		Body: endless, Result: proto.ResultColumn{Data: &sum}, OnProgress: func(context.Context, proto.Progress) error { cancel(); return nil },
	})
	harness.Eventually(t, "the query to end", func() bool {
		return node.Query(t, "SELECT exception_code FROM system.query_log WHERE interface = 1") == "394"
	})
}

// answerTo sends bytes to the native port, and returns all that comes back before the node hangs up.
func answerTo(t *testing.T, node harness.Node, sent string) string {
	socket, err := net.Dial("tcp", node.TCP)
	harness.Check(t, err)
	_, err = io.WriteString(socket, sent)
	harness.Check(t, err)
	answer, _ := io.ReadAll(socket)
	harness.Check(t, socket.Close())
	return string(answer)
}

func TestGarbageEndsOnlyItsOwnConnection(t *testing.T) {
	node := harness.Start(t, 1, "")[0]
	bystander := dial(t, node, ch.CompressionDisabled)
	var hello proto.Buffer
	proto.ClientHello{Name: "test", ProtocolVersion: 54453}.Encode(&hello)
	for garbage, want := range map[string]string{
		"GET / HTTP/1.1\r\n\r\n":               "use the HTTP port",
		"\x09":                                 "UNEXPECTED_PACKET_FROM_CLIENT",
		"\x00\xff\xff\xff\xff\x7f":             "TOO_LARGE_STRING_SIZE",
		string(hello.Buf) + "\x63":             "UNKNOWN_PACKET_FROM_CLIENT",
		string(hello.Buf) + "\x01\xff\xff\x7f": "TOO_LARGE_STRING_SIZE",
	} {
		if answer := answerTo(t, node, garbage); !strings.Contains(answer, want) {
			t.Errorf("%q was answered with %q", garbage, answer)
		}
	}
	harness.Check(t, bystander.Ping(t.Context()))
}

func TestDamagedBlocksAreRefusedOrWellFormed(t *testing.T) {
	file, err := harness.Start(t, 1, "")[0].Try(harness.SelectValues(harness.EveryType) + " FROM numbers(3) FORMAT Native")
	harness.Check(t, err)
	if _, rows, err := formats.ReadNative([]byte(file)); err != nil || rows.Rows != 3 {
		t.Fatalf("the intact file gave %d rows and %v", rows.Rows, err)
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		damaged, at := []byte(file), random.IntN(len(file))
		damaged[at] = byte(random.Uint32())
		var panicked error
		func() {
			defer fault.Recover(&panicked)
			if _, rows, err := formats.ReadNative(damaged); err == nil {
				rows.Clone()
			}
		}()
		if panicked != nil {
			t.Fatalf("byte %d set to %d: %v", at, damaged[at], panicked)
		}
	}
}
