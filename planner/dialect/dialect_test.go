package dialect

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"floegate/exec/fault"
	"floegate/planner/ast"
)

func spell(expr ast.Expr) string {
	list := func(exprs []ast.Expr) string {
		var items []string
		for _, item := range exprs {
			items = append(items, spell(item))
		}
		return "(" + strings.Join(items, ", ") + ")"
	}
	switch expr := expr.(type) {
	case *ast.Literal:
		return [...]string{"NULL", expr.Text, fmt.Sprint(expr.Uint), fmt.Sprint(expr.Int), fmt.Sprint(expr.Float, "f"), "'" + expr.Text + "'"}[expr.Kind]
	case *ast.Identifier:
		return strings.Join(expr.Parts, ".")
	case *ast.Call:
		if expr.Params != nil {
			return expr.Name + list(expr.Params) + list(expr.Args)
		}
		return expr.Name + list(expr.Args)
	case *ast.Lambda:
		return fmt.Sprint(expr.Params, " -> ", spell(expr.Body))
	case *ast.Aliased:
		return "{" + spell(expr.Expr) + " AS " + expr.Name + "}"
	}
	return fmt.Sprintf("%T", expr)
}

var expressions = map[string]string{
	"1 + 2 * 3 - -4":                                      "minus(plus(1, multiply(2, 3)), -4)",
	"a || b || c + 1 = d":                                 "equals(concat(a, b, plus(c, 1)), d)",
	"a AND b AND (c AND d) OR NOT e":                      "or(and(a, b, and(c, d)), not(e))",
	"a = b IN (1, 2)":                                     "in(equals(a, b), tuple(1, 2))",
	"a = NOT b + 1 AND c":                                 "and(equals(a, not(plus(b, 1))), c)",
	"NOT a IS NULL":                                       "not(isNull(a))",
	"a + 1 IS NOT NULL = 1":                               "equals(isNotNull(plus(a, 1)), 1)",
	"a IS NOT DISTINCT FROM b = c":                        "isNotDistinctFrom(a, equals(b, c))",
	"a BETWEEN 1 AND 2 = c AND d":                         "and(and(greaterOrEquals(a, 1), lessOrEquals(a, equals(2, c))), d)",
	"a NOT BETWEEN 1 AND 2":                               "or(less(a, 1), greater(a, 2))",
	"a NOT REGEXP b":                                      "not(match(a, b))",
	"-a[1].2.b::Int8":                                     "negate(CAST(tupleElement(tupleElement(arrayElement(a, 1), 2), 'b'), 'Int8'))",
	"-0.10::Decimal(9,2)":                                 "CAST('-0.10', 'Decimal(9, 2)')",
	"[1, -2]::Array(Int8)":                                "CAST('[1, -2]', 'Array(Int8)')",
	"a ? b : c ? d : e":                                   "if(a, b, if(c, d, e))",
	"f((x, y) -> x + y AS g, [a])":                        "f({[x y] -> plus(x, y) AS g}, array(a))",
	"quantile(0.5)(x)":                                    "quantile(0.5f)(x)",
	"CASE a WHEN 1 THEN 2 END":                            "caseWithExpression(a, 1, 2, NULL)",
	"CASE WHEN a THEN 1 ELSE 2 END":                       "multiIf(a, 1, 2)",
	"(1,) = () OR (1)":                                    "or(equals(tuple(1), tuple()), 1)",
	"d + INTERVAL n + 1 DAY":                              "plus(d, toIntervalDay(plus(n, 1)))",
	"INTERVAL '2 hours' + interval":                       "plus(toIntervalHour(2), interval)",
	"position('a' IN s)":                                  "position(s, 'a')",
	"trim(LEADING 'a' FROM s)":                            "trimLeft(s, 'a')",
	"EXTRACT(YEAR FROM d)":                                "toYear(d)",
	"date_add(month, 1, d)":                               "plus(d, toIntervalMonth(1))",
	"x = ANY (SELECT 1)":                                  "in(x, *ast.Subquery)",
	"((SELECT 1) + 1)":                                    "plus(*ast.Subquery, 1)",
	"((SELECT 1) UNION ALL SELECT 2)":                     "*ast.Subquery",
	`'it''s\x41\d' || $a$'$a$`:                            `concat('it'sA\d', ''')`,
	"1_000 + 0x10 + .5e1 --x":                             "plus(plus(1000, 16), 5f)",
	"18446744073709551616":                                "1.8446744073709552e+19f",
	"`a b`.\"select\" /* /**/ */":                         "a b.select",
	"e(* USING PARAMETERS p = 'x') OVER (PARTITION AUTO)": "e(*ast.Matcher, equals(p, 'x'))",
}

func TestExpressions(t *testing.T) {
	for sql, want := range expressions {
		if expr, err := ParseExpression(sql); err != nil {
			t.Errorf("%s: %v", sql, err)
		} else if got := spell(expr); got != want {
			t.Errorf("%s:\n got %s\nwant %s", sql, got, want)
		}
	}
}

var statements = map[string]string{
	"WITH a AS (SELECT 1), 2 AS b SELECT DISTINCT ON (x) * EXCEPT (y) APPLY max, FROM a LIMIT 1 FORMAT CSV;": "*ast.QueryStatement",
	"SELECT sum(x) OVER (w ROWS 1 PRECEDING) FROM t l ASOF LEFT JOIN u USING k WINDOW w AS (ORDER BY x)":     "*ast.QueryStatement",
	"SELECT x FROM f('a', SETTINGS b = 1) ARRAY JOIN y GROUP BY GROUPING SETS (x, ()) ORDER BY ALL DESC":     "*ast.QueryStatement",
	"INSERT INTO FUNCTION file('a') PARTITION BY x SELECT 1":                                                 "*ast.Insert",
	"SET a = 1, b = {'t': 'x'}":                                      "*ast.Set",
	"DESC TABLE view(SELECT 1)":                                      "*ast.Describe",
	"EXPLAIN indexes = 1 SELECT 1":                                   "*ast.Explain",
	"SHOW FULL COLUMNS FROM t FROM d NOT ILIKE 'a' LIMIT 1":          "*ast.Show",
	"SHOW CREATE d.t":                                                "*ast.ShowCreate",
	"KILL QUERY WHERE query_id = 'a' SYNC":                           "*ast.KillQuery",
	"CREATE DATABASE d ENGINE = DataLakeCatalog('u') SETTINGS a = 1": "*ast.Create",
	"CREATE NAMED COLLECTION c AS a = 'b' NOT OVERRIDABLE":           "*ast.Create",
	"DROP VIEW IF EXISTS d.v":                                        "*ast.Drop",
}

func TestStatements(t *testing.T) {
	for sql, want := range statements {
		if statement, err := Parse(sql); fmt.Sprintf("%T", statement) != want {
			t.Errorf("%s: got %T, %v", sql, statement, err)
		}
	}
}

func TestLimitBelongsToTheLastSelect(t *testing.T) {
	statement, err := Parse("SELECT 1 UNION ALL SELECT 2 LIMIT 1 SETTINGS a = 1 FORMAT CSV SETTINGS b = 2")
	if err != nil {
		t.Fatal(err)
	}
	last := statement.(*ast.QueryStatement).Query.(*ast.SetOperation).Right.(*ast.Select)
	if output := statement.Options(); last.Limit == nil || output.Format != "CSV" || len(output.Settings) != 2 {
		t.Errorf("got %+v and %+v", last, output)
	}
}

func TestErrors(t *testing.T) {
	for _, test := range []struct {
		sql  string
		code fault.Code
		text string
	}{
		{"", fault.SyntaxError, "expected a statement"},
		{"SELECT FROM WHERE", fault.SyntaxError, "column 8"},
		{"SELECT 'é',\n  (1 + 2", fault.SyntaxError, "line 2, column 3"},
		{"SELECT f('a' 'secret')", fault.SyntaxError, "found a string"},
		{"SELECT 'secret", fault.SyntaxError, "never closed"},
		{"SELECT 1; SELECT 2", fault.SyntaxError, "one statement"},
		{"SELECT * FROM t SAMPLE 0.1", fault.NotImplemented, "not supported: SAMPLE"},
		{"SELECT 1 INTO OUTFILE 'secret'", fault.NotImplemented, "not supported: INTO OUTFILE"},
		{"CREATE MATERIALIZED VIEW v", fault.NotImplemented, "not supported: CREATE MATERIALIZED"},
		{"SELECT * FROM {t:Identifier}", fault.UnknownQueryParameter, "`t`"},
		{"SELECT " + strings.Repeat("(", 2000), fault.TooDeepRecursion, "deep"},
		{"SELECT " + strings.Repeat("- ", 2000) + "x", fault.TooDeepRecursion, "deep"},
		{"SELECT 1" + strings.Repeat("+1", 2000), fault.TooDeepAST, "deep"},
	} {
		_, err := Parse(test.sql)
		if err == nil || fault.CodeOf(err) != test.code || !strings.Contains(err.Error(), test.text) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%.40s: got %v", test.sql, err)
		}
	}
}

func TestSplit(t *testing.T) {
	got := Split("\ufeffSELECT ';' ; ;\r\n-- a;\r\nSELECT 2; SELECT 'open;")
	if want := []string{"SELECT ';'", "SELECT 2", "SELECT 'open;"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// A statement with words dropped, repeated or swapped must parse or give a coded error.
func TestTyposGiveCodedErrors(t *testing.T) {
	var samples []string
	for sql := range statements {
		samples = append(samples, sql)
	}
	for sql := range expressions {
		samples = append(samples, "SELECT "+sql)
	}
	slices.Sort(samples)
	vocabulary := strings.Fields(strings.Join(samples, " "))
	random := rand.New(rand.NewPCG(1, 2))
	for range 30_000 {
		words := strings.Fields(samples[random.IntN(len(samples))])
		at := random.IntN(len(words))
		words = slices.Replace(words, at, at+random.IntN(2), vocabulary[random.IntN(len(vocabulary)-2):][:random.IntN(3)]...)
		if statement, err := Parse(strings.Join(words, " ")); statement == nil && fault.CodeOf(err) == fault.StdException {
			t.Fatalf("%s: %v", words, err)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	for name, sql := range map[string]string{
		"tiny":    "SELECT 1",
		"typical": "SELECT a, count(*) AS c FROM t WHERE b >= 1 AND c LIKE 'x' GROUP BY a ORDER BY c DESC LIMIT 10",
		"long_in": "SELECT x IN (" + strings.Repeat("1234567, ", 100_000) + "1)",
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Parse(sql); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
