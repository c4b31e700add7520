package builtin_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"floegate/exec/expr"
	"floegate/exec/query"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/planner/ast"
	"floegate/planner/dialect"
)

// sampleBlock looks like a block of web events.
func sampleBlock() (columns []expr.Column, block vector.Block) {
	random := rand.New(rand.NewPCG(1, 2))
	add := func(name, typeName string, next func(b *vector.Builder)) {
		b := vector.NewBuilder(types.MustParse(typeName), nil)
		for range vector.BlockRows {
			next(b)
		}
		columns = append(columns, expr.Column{ID: expr.ID(len(columns) + 1), Name: name, Type: b.Type()})
		block = vector.Block{Columns: append(block.Columns, b.Vector()), Rows: b.Len()}
	}
	between := func(low, high int64) func(*vector.Builder) {
		return func(b *vector.Builder) { b.AppendInt(low + random.Int64N(high-low)) }
	}
	add("bytes", "Nullable(Int64)", between(0, 1e6))
	add("duration", "Nullable(Int32)", between(0, 1000))
	add("bot", "Nullable(Bool)", between(0, 2))
	add("revenue", "Nullable(Decimal(18, 2))", between(0, 1e5))
	add("day", "Nullable(Date32)", between(19000, 20000))
	add("ts", "Nullable(DateTime64(6))", between(177e13, 177e13+864e8))
	add("score", "Nullable(Float64)", func(b *vector.Builder) { vector.Append(b, random.Float64()) })
	add("url", "Nullable(String)", func(b *vector.Builder) {
		b.AppendString(fmt.Sprintf("https://www.site%d.example.org/catalog/%x/item?id=%d", random.IntN(1000), random.Uint64(), random.IntN(1e6)))
	})
	add("json", "String", func(b *vector.Builder) {
		b.AppendString(fmt.Sprintf(`{"user": {"id": %d, "name": "someone"}, "kind": "click", "value": %d}`, random.IntN(1e6), random.IntN(100)))
	})
	return columns, block
}

func bind(b *testing.B, q *query.Context, columns []expr.Column, e ast.Expr) *expr.Expr {
	switch e := e.(type) {
	case *ast.Identifier:
		for _, column := range columns {
			if column.Name == e.Parts[0] {
				return column.Ref()
			}
		}
	case *ast.Literal:
		if e.Kind == ast.String {
			return expr.Text(e.Text)
		}
		return expr.NewConstant(vector.Of(types.Of(types.UInt16), uint16(e.Uint)))
	case *ast.Call:
		var args []*expr.Expr
		for _, arg := range e.Args {
			args = append(args, bind(b, q, columns, arg))
		}
		call, err := expr.NewCall(q, e.Name, args...)
		if err != nil {
			b.Fatal(err)
		}
		return call
	}
	b.Fatalf("cannot bind %#v", e)
	return nil
}

func BenchmarkExpressions(b *testing.B) {
	columns, block := sampleBlock()
	for _, sql := range []string{
		"duration > 100", "duration = 500 AND NOT bot", "score < 1", "bytes < duration", "revenue > 100", "ts >= '2026-03-10 00:00:00'", "url != ''",
		"bytes * 8 + duration", "score * (1 - score)", "bytes / 1024", "bytes % 10", "intDiv(duration, 100)", "revenue * 2", "revenue * (1 - revenue)", "revenue / 3",
		"round(score, 2)", "floor(score)", "round(revenue)", "abs(bytes)", "toFloat64(revenue)", "toInt32(score)", "toString(bytes)", "bitAnd(bytes, 7)",
		"if(bot, 0, bytes)", "CASE WHEN bytes < 1000 THEN 'a' WHEN bot THEN 'b' ELSE 'c' END", "coalesce(bytes, 0)", "greatest(bytes, duration)",
		"toStartOfHour(ts)", "toDate(ts)", "toYear(day)", "toStartOfMonth(ts)", "toHour(ts)", "toHour(ts, 'Europe/Berlin')", "toStartOfInterval(ts, INTERVAL 5 MINUTE)",
		"ts + INTERVAL 1 HOUR", "dateDiff('day', day, ts)", "formatDateTime(ts, '%F')",
		"url LIKE '%zuka%'", "url LIKE 'https://b%'", "url ILIKE '%ZUKA%'", "match(url, 'site[0-9]+7')", `replaceRegexpOne(url, '^https?://([^/]+)/.*$', '\\1')`,
		"length(url)", "lower(url)", "substring(url, 9, 4)", "url || 'x'", "position(url, 'item')", "startsWith(url, 'http')", "domain(url)", "path(url)",
		"extractURLParameter(url, 'id')", "splitByChar('/', url)[4]", "cityHash64(url)", "JSONExtractInt(json, 'value')",
	} {
		b.Run(sql, func(b *testing.B) {
			q := query.Standalone()
			parsed, err := dialect.ParseExpression(sql)
			if err != nil {
				b.Fatal(err)
			}
			program, err := expr.Compile(q, columns, bind(b, q, columns, parsed))
			var arena vector.Arena
			for b.ReportAllocs(); err == nil && b.Loop(); arena.Reset() {
				_, err = program.Run(&arena, block)
			}
			if err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*block.Rows), "ns/row")
		})
	}
}
