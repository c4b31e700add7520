package binder_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"floegate/exec/fault"
	_ "floegate/exec/functions/builtin"
	"floegate/exec/memory"
	"floegate/exec/operators"
	"floegate/exec/plan"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/planner/ast"
	"floegate/planner/binder"
	"floegate/planner/dialect"
	"floegate/planner/optimizer"
)

// oneTable gives the same few rows for every table and table function, so a query can reach nothing else.
type oneTable struct{ table source.Table }

func newOneTable(f *testing.F) oneTable {
	row := types.MustParse("Array(Tuple(number UInt64, i Int64, n Nullable(UInt8), f Float64, c Decimal(9, 2), s String, d Date, t DateTime64(3), a Array(Int16), m Map(String, Int8)))")
	rows, err := text.Parse(row, `[(0, 1, NULL, 0.5, 1.25, 'a', '2026-03-01', '2026-03-01 10:00:00.5', [], {}),
		(1, -9223372036854775808, 255, nan, -9999999.99, '', '1970-01-01', '1900-01-01 00:00:00', [3, -1, 3], {'a': 1}),
		(2, 1, 0, -inf, 0, '{"é":[1]}', '2149-06-06', '2299-12-31 23:59:59', [0], {'': -128, 'b': 2})]`, text.Quoted, text.Options{})
	if err != nil {
		f.Fatal(err)
	}
	var fields []types.Field
	for i, name := range row.Elems[0].Names {
		fields = append(fields, types.Field{Name: name, Type: row.Elems[0].Elems[i]})
	}
	return oneTable{source.InMemory("t", fields, vector.Block{Rows: 3, Columns: rows.Children[0].Children})}
}

func (c oneTable) Table(context.Context, *query.Context, string, string) (source.Table, error) {
	return c.table, nil
}

func (c oneTable) Function(_ *query.Context, name string) (*source.Function, error) {
	return &source.Function{Name: name, Open: func(context.Context, *query.Context, source.Call) (source.Table, error) { return c.table, nil }}, nil
}

func run(ctx context.Context, catalog source.Catalog, sql string) error {
	statement, err := dialect.Parse(sql)
	syntax, isQuery := statement.(*ast.QueryStatement)
	if err != nil || !isQuery {
		return err
	}
	q := query.Standalone()
	q.Memory = memory.NewAccount("query", nil, 64<<20)
	defer q.Close()
	b := &binder.Binder{Catalog: catalog}
	b.Evaluate = func(ctx context.Context, q *query.Context, node plan.Node) (vector.Block, error) {
		node, err := optimizer.Optimize(q, &b.IDs, node)
		if err != nil {
			return vector.Block{}, err
		}
		return (&operators.Executor{Query: q}).Collect(ctx, node)
	}
	bound, err := b.Bind(ctx, q, syntax.Query)
	if err == nil {
		_, err = b.Evaluate(ctx, q, bound.Plan)
	}
	return err
}

var seeds = []string{
	"SELECT i + n * f, -c / 3, s || 'x', d + 1, t - INTERVAL 1 HOUR, a[1], m['a'] FROM t WHERE i BETWEEN 0 AND 5 OR s LIKE '%a_'",
	"SELECT s, count(), sum(c), uniqExact(n), quantile(0.5)(f), topK(2)(i), argMax(d, t) FROM t GROUP BY s WITH ROLLUP HAVING count() > 0 ORDER BY 1 DESC LIMIT 2 OFFSET 1",
	"SELECT * FROM t AS x LEFT JOIN t AS y ON x.i = y.i OR x.s = y.s FULL JOIN t AS z USING (n) SETTINGS join_use_nulls = 1",
	"SELECT x.i, y.f FROM t AS x ASOF JOIN t AS y ON x.i = y.i AND x.t >= y.t",
	"SELECT i, (SELECT max(f) FROM t AS y WHERE y.i = x.i) FROM t AS x WHERE n IN (SELECT n FROM t) AND EXISTS (SELECT 1 FROM t WHERE s = x.s)",
	"SELECT sum(i) OVER (PARTITION BY s ORDER BY d ROWS BETWEEN 1 PRECEDING AND CURRENT ROW), lag(s, 1, 'z') OVER w FROM t WINDOW w AS (ORDER BY f) QUALIFY rank() OVER w < 3",
	"WITH RECURSIVE r AS (SELECT 1 AS k UNION ALL SELECT k + 1 FROM r WHERE k < 3), 2 AS two SELECT k * two FROM r EXCEPT SELECT n FROM t",
	"SELECT e, arrayMap((x, y) -> x + y + i, a, a), arrayJoin(mapKeys(m)) FROM t LEFT ARRAY JOIN a AS e LIMIT 1 BY e",
	"SELECT DISTINCT ON (i) * EXCEPT (a) REPLACE (i + 1 AS i), COLUMNS('^s') APPLY length FROM t ORDER BY i, n NULLS FIRST",
	"SELECT n, max(s) FROM t GROUP BY GROUPING SETS ((n), ()) ORDER BY n WITH FILL FROM 0 TO 9 STEP 2",
	"SELECT CASE n WHEN 0 THEN c::String ELSE CAST(t AS Nullable(String)) END, (i, s) IN ((1, 'a'), (2, 'b')), EXTRACT(YEAR FROM d) FROM t",
}

// slowByRight finds a wait, or a number that could make an array just within the limits.
var slowByRight = regexp.MustCompile(`(?i)sleep|(^|\D)\d{6,9}(\D|$)|\de[5-8]`)

// FuzzQuery parses, binds, optimises and runs any text. It may fail, but never with an internal error.
func FuzzQuery(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	paths, _ := filepath.Glob("../../tests/sql/*.txt")
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for testCase := range strings.SplitSeq(string(content), "\n\n") {
			sql, _, _ := strings.Cut(testCase, "\n----")
			f.Add(sql)
		}
	}
	catalog := newOneTable(f)
	f.Fuzz(func(t *testing.T, sql string) {
		if slowByRight.MatchString(sql) {
			t.Skip()
		}
		dialect.Split(sql)
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		if failure, is := errors.AsType[*fault.Error](run(ctx, catalog, sql)); is && failure.Code == fault.LogicalError {
			t.Fatalf("%s\n%v\n%s", sql, failure, failure.Stack)
		}
	})
}
