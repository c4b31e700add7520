package lake

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"floegate/exec/fault"
	"floegate/tests/laketest"
)

type wideRow struct {
	N      int64     `parquet:"n,delta"`
	Small  *int32    `parquet:"small,dict,optional"`
	Word   *string   `parquet:"word,dict,optional"`
	Text   string    `parquet:"text,plain"`
	Real   float64   `parquet:"real,split"`
	Flag   *bool     `parquet:"flag,optional"`
	Nested [][]int32 `parquet:"nested,list"`
}

// wideRows are those of wideSQL.
func wideRows(count int) (rows []wideRow) {
	for n := range count {
		r := wideRow{N: int64(n), Text: fmt.Sprint("t", n*7919%50021), Real: float64(n%1000) / 4}
		if n%7 != 0 {
			r.Small, r.Word, r.Flag = new(int32(n/300%90-40)), new(fmt.Sprint("w", n%13)), new(n%3 == 0)
		}
		for i := range n % 3 {
			r.Nested = append(r.Nested, []int32{int32(n), 1}[:i+n%2])
		}
		rows = append(rows, r)
	}
	return rows
}

const wideSQL = `(SELECT toInt64(number) AS n, if(n %% 7 = 0, NULL, toInt32(intDiv(n, 300) %% 90 - 40)) AS small,
	if(n %% 7 = 0, NULL, 'w' || toString(n %% 13)) AS word, 't' || toString(n * 7919 %% 50021) AS text, n %% 1000 / 4 AS real,
	if(n %% 7 = 0, NULL, toBool(n %% 3 = 0)) AS flag, arrayMap(i -> arraySlice([toInt32(n), 1], 1, i + n %% 2), range(n %% 3)) AS nested FROM numbers(%d))`

func randomCondition(r *rand.Rand, rows, depth int) string {
	if depth > 0 && r.IntN(2) == 0 {
		return fmt.Sprintf([]string{"(%s AND %s)", "(%s OR %s)", "NOT (%s AND %s)"}[r.IntN(3)], randomCondition(r, rows, depth-1), randomCondition(r, rows, depth-1))
	}
	compare := []string{"=", "!=", "<", "<=", ">", ">="}[r.IntN(6)]
	choices := []string{
		fmt.Sprint("n ", compare, " ", r.IntN(rows)), fmt.Sprint(r.IntN(100)-50, " ", compare, " small"),
		fmt.Sprintf("word %s 'w%d'", compare, r.IntN(15)), fmt.Sprintf("text = 't%d'", r.IntN(60000)), fmt.Sprint("real ", compare, " ", r.IntN(300)),
		fmt.Sprintf("n IN (%d, %d)", r.IntN(rows), r.IntN(rows)), fmt.Sprintf("toFloat64(n) %s %d.5", compare, r.IntN(rows)),
		fmt.Sprint("ifNull(small, 99) ", compare, " 70"), "small IS NULL", "flag", "text LIKE 't49%'", "length(nested) = 2",
	}
	return choices[r.IntN(len(choices))]
}

func TestScansAgreeWithComputedRows(t *testing.T) {
	const rows = 70_000
	s, r := start(t, ""), rand.New(rand.NewPCG(1, 2))
	bucket, computed := laketest.NewBucket(t, s.Root), fmt.Sprintf(wideSQL, rows)
	for i, codec := range []compress.Codec{&parquet.Snappy, &parquet.Zstd, &parquet.Uncompressed} {
		name := fmt.Sprint(i, ".parquet")
		s.write(name, string(laketest.Parquet(t, wideRows(rows), parquet.Compression(codec), parquet.DataPageVersion(1+i%2),
			parquet.PageBufferSize(2000<<(3*i)), parquet.MaxRowsPerRowGroup(rows/int64(3-i)+1),
			parquet.BloomFilters(parquet.SplitBlockFilter(10, "text"), parquet.SplitBlockFilter(10, "n")))))
		for run := range 16 {
			sql := []string{
				"SELECT count(), sum(cityHash64(toString((n, small, word, text, real, flag, nested)))) FROM TABLE WHERE %s",
				"SELECT count(), min(n), max(small) FROM TABLE WHERE %s",
				"SELECT n, text FROM TABLE WHERE %s ORDER BY n DESC LIMIT 3",
				"SELECT min(small), max(n) FROM TABLE WHERE %s",
			}[run%4]
			sql = fmt.Sprintf(sql, randomCondition(r, rows, 2))
			want := strings.NewReplacer("\t", " ", "\n", "|").Replace(s.Query(t, strings.Replace(sql, "TABLE", computed, 1)))
			s.expect([]string{"file('" + name + "')", "s3('" + bucket.URL + "/" + name + "')"}[r.IntN(2)], sql, want)
		}
	}
}

// Each filter below wants a value within the file's bounds, so only its own way of pruning spares the rows.
func TestEachWayOfPruningSparesRows(t *testing.T) {
	s := start(t, "")
	s.write("x.parquet", string(laketest.Parquet(t, wideRows(70_000), parquet.PageBufferSize(8000), parquet.BloomFilters(parquet.SplitBlockFilter(16, "text")))))
	for filter, most := range map[string]int{"text = 't1x'": 0, "word = 'w1x'": 0, "n = 40000": 2 * 8192} {
		for _, pruning := range []bool{true, false} {
			_, statistics, _ := strings.Cut(s.Query(t, fmt.Sprintf("SELECT max(real) FROM file('x.parquet') WHERE %s SETTINGS use_data_cache = 0, use_pruning = %t FORMAT JSON", filter, pruning)), `"rows_read":`)
			var read int
			if _, err := fmt.Sscanf(statistics, "%d", &read); err != nil || (read <= most) != pruning {
				t.Errorf("%s, pruning %t: read %d rows (%v)", filter, pruning, read, err)
			}
		}
	}
}

func TestDamagedFilesFailOnlyTheirQuery(t *testing.T) {
	s, r := start(t, ""), rand.New(rand.NewPCG(3, 4))
	whole := laketest.Parquet(t, wideRows(300), parquet.Compression(&parquet.Snappy))
	refused := 0
	for range 150 {
		damaged := []byte(string(whole))
		damaged[r.IntN(len(damaged))] ^= 1 << r.IntN(8)
		s.write("x.parquet", string(damaged))
		_, err := s.Try("SELECT * FROM file('x.parquet') FORMAT Null")
		if err != nil {
			refused++
		}
		if fault.CodeOf(err) == fault.LogicalError {
			t.Error(err)
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}
