package tests

import (
	"flag"
	"strings"
	"testing"

	"floegate/exec/fault"
	"floegate/tests/harness"
	"floegate/tests/randomsql"
)

var (
	randomCount = flag.Uint64("random.count", 400, "how many random queries to try")
	randomFirst = flag.Uint64("random.seed", 0, "the seed of the first")
	randomFile  = flag.String("random.file", "", "write the queries to this file, one a line, and run none")
)

// A plan may compute a row that another filters out first, so one variant may fail where another does not. None may
// give other rows, or fail by a bug.
func TestRandomQueriesAgreeUnderEveryVariant(t *testing.T) {
	if *randomFile != "" {
		var queries strings.Builder
		for i := range *randomCount {
			queries.WriteString(randomsql.Query(*randomFirst+i) + "\n")
		}
		harness.WriteFile(t, *randomFile, []byte(queries.String()))
		return
	}
	node, compared := harness.Start(t, 3, "")[0].With("default_format=TSVWithNamesAndTypes"), 0
	for seed := *randomFirst; seed < *randomFirst+*randomCount; seed++ {
		sql, want := randomsql.Query(seed), ""
		for _, variant := range variants {
			got, err := node.With(variant...).Try(sql)
			switch code := fault.CodeOf(err); {
			case err != nil && (code == fault.LogicalError || code == fault.StdException || code == fault.SyntaxError):
				t.Errorf("seed %d under %v: %s\n%v", seed, variant, sql, err)
			case err != nil:
			case want == "":
				want = got
			case got != want:
				t.Errorf("seed %d under %v: %s\ngot:\n%.600s\nwant:\n%.600s", seed, variant, sql, got, want)
			default:
				compared++
			}
		}
	}
	if possible := int(*randomCount) * (len(variants) - 1); compared < possible*8/10 {
		t.Errorf("only %d of %d pairs could be compared", compared, possible)
	}
}
