package lake

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	"golang.org/x/text/encoding/unicode"

	"floegate/exec/fault"
	"floegate/tests/harness"
	"floegate/tests/laketest"
)

func gzipped(t *testing.T, content string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write([]byte(content))
	harness.Check(t, err)
	harness.Check(t, writer.Close())
	return packed.String()
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	s := start(t, "")
	for extension, clean := range map[string]string{
		"csv":   "id,name,day\n1,\"a,\"\"b\",2026-01-02\n2,\\N,\n",
		"tsv":   "id\tname\tday\n1\ta,\"b\t2026-01-02\n2\t\\N\t\\N\n",
		"jsonl": `{"id":1,"name":"a,\"b","day":"2026-01-02"}` + "\n" + `{ "name": null, "id": 2 }` + "\n",
	} {
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		harness.Check(t, err)
		for name, content := range map[string]string{
			"clean.%s": clean, "mark.%s": "\ufeff" + clean, "crlf.%s": strings.ReplaceAll(clean, "\n", "\r\n"), "wide.%s": wide,
			"blank.%s": "\n" + strings.ReplaceAll(clean, "\n", "\n\r\n"), "unended.%s": strings.TrimSuffix(clean, "\n"),
			"packed.%s.gz": gzipped(t, clean), "%s-unnamed": clean,
		} {
			name = fmt.Sprintf(name, extension)
			s.write(name, content)
			s.Expect(t, "SELECT id + 1, name, day + 1 FROM file('"+name+"')", "2\ta,\"b\t2026-01-03\n3\t\\N\t\\N")
		}
	}
	s.write("array.json", "[\n {\n  \"b\": {\"x\": [1, 2.5]},\n  \"a\": true\n },\n {\"b\": {\"y\": \"}\"}}\n]")
	s.expect("file('array.json')", "SELECT * FROM TABLE ORDER BY a", `([1,2.5],NULL) true|([],'}') \N`)
	s.write("excel.csv", "\ufeffsep=;\r\nid;name\r\n1;a,b\r\n")
	s.expect("file('excel.csv')", "SELECT name, id FROM TABLE", "a,b 1")
	s.write("escapes.jsonl", `{"s":"\u00e9\ud83d\ude00\/","t":"null"}`)
	s.expect("file('escapes.jsonl')", "SELECT * FROM TABLE", "é😀/ null")
	s.write("pandas.csv", "True,NaN,2026/01/02\nFALSE,1.5,9999/12/31\n")
	s.expect("file('pandas.csv')", "SELECT c1, c2 * 2, c3 FROM TABLE ORDER BY c3", "true nan 2026-01-02|false 3 9999-12-31")
	s.write("arrays.csv", "n,s,t\n\"[1,2.5]\",['a'],[1]\n[],[NULL],[x]\n")
	s.expect("file('arrays.csv')", "SELECT n[2], s[1], t || '!' FROM TABLE ORDER BY t", `2.5 a [1]!|\N \N [x]!`)
	s.write("codes.csv", "007,5\" disk, 1.50 \n")
	s.expect("file('codes.csv')", "SELECT c1, c2, c3 FROM TABLE", `007 5" disk 1.5`)
	s.expect("file('clean.csv', 'CSV', 'day Nullable(Date), id UInt8, name String')", "SELECT id FROM TABLE ORDER BY id", "1|2")
}

func TestUnclearFilesNameTheCause(t *testing.T) {
	s := start(t, "")
	for _, c := range []struct{ name, content, structure, mention string }{
		{"a.csv", "id;price\n1;2,5\n", "auto", "semicolons"},
		{"b.csv", "1;2\n", "a Int8, b Int8", "format_csv_delimiter"},
		{"commas.tsv", "id,price\n1,2\n", "auto", "commas"},
		{"c.csv", "1,2\n\n3\n", "auto", "line 3: expected 2 fields"},
		{"d.csv", "1\n\"2\n3\n", "auto", "line 2: a quote is never closed"},
		{"e.csv", "1\n300\n", "a Int8", "line 2: column a"},
		{"f.csv", "1,2\r3,4\r", "auto", "carriage return"},
		{"g.jsonl", "{\"a\":1}\n{\"a\":", "auto", "line 2"},
		{"h.csv.gz", gzipped(t, strings.Repeat("1\n", 1000))[:30], "auto", "decompress"},
		{"i.csv", gzipped(t, "1\n"), "auto", "compressed"},
		{"j.parquet", string(laketest.Parquet(t, []row{{}})[:60]), "auto", "truncated"},
	} {
		s.write(c.name, c.content)
		if output, err := s.Try(fmt.Sprintf("SELECT * FROM file('%s', 'auto', '%s')", c.name, c.structure)); err == nil || !strings.Contains(err.Error(), c.mention) {
			t.Errorf("%s: got %q and %v, want an error with %q", c.name, output, err, c.mention)
		}
	}
	s.Expect(t, "SELECT * FROM file('a.csv') SETTINGS format_csv_delimiter = ';'", "1\t2,5")
}

func TestHeadersAreNeverReadAsRows(t *testing.T) {
	s := start(t, "")
	s.write("quoted.csv", "\"id\",\"name\"\n\"1\",\"x\"\n")
	s.expect("file('quoted.csv')", "SELECT id, name FROM TABLE", "1 x")
	s.write("headless.csv", "\"1\",\"x\"\n\"2\",\"y\"\n")
	s.expect("file('headless.csv')", "SELECT count() FROM TABLE", "2")
	s.write("case.tsv", "id\tName \n1\tx\n")
	s.expect("file('case.tsv', 'TSVWithNames', 'id Int8, name String')", "SELECT * FROM TABLE", "1 x")
	s.write("letters.csv", "A,B\n")
	s.expect("file('letters.csv', 'CSV', 'a String, b String')", "SELECT * FROM TABLE", "A B")
	s.write("k1.csv", "n,s\n1,x\n")
	s.write("k2.csv", "2,s\n")
	s.expect("file('k?.csv')", "SELECT * FROM TABLE ORDER BY n", "1 x|2 s")
	s.write("g1.csv", "a,b\n1,2\n")
	s.write("g2.csv", "a,c\n3,4\n")
	s.write("g3.csv", "5,6\n")
	s.expect("file('g?.csv')", "SELECT count() FROM TABLE", "3", "SELECT * FROM TABLE ORDER BY a", `1 2|3 \N|5 6`)
}

func TestParquetFromStandardInput(t *testing.T) {
	if testing.Short() {
		t.Skip("builds and runs the program")
	}
	command := exec.Command(harness.Binary(t), "local", "-q", "SELECT sum(id), max(s) FROM file('-')")
	command.Stdin = bytes.NewReader(laketest.Parquet(t, []row{{1, "x"}, {2, "y"}}))
	if output, err := command.CombinedOutput(); string(output) != "3\ty\n" || err != nil {
		t.Errorf("got %q and %v", output, err)
	}
}

func TestLargeTextFilesAreCutBetweenRecords(t *testing.T) {
	s := start(t, "")
	const rows = "SELECT number AS n, ['\\n', '\"\\n\"', '}\\n{', '\\\\', ',\\t'][n % 5 + 1] || toString(n) AS s FROM numbers(150000)"
	want := strings.ReplaceAll(s.Query(t, "SELECT count(), sum(cityHash64(n, s)) FROM ("+rows+")"), "\t", " ")
	for _, format := range []string{"CSV", "TSVWithNamesAndTypes", "JSONEachRow"} {
		s.write(format, s.Query(t, rows+" FORMAT "+format))
		s.expect("file('"+format+"', '"+format+"', 'n UInt64, s String')", "SELECT count(), sum(cityHash64(n, s)) FROM TABLE", want)
	}
}

func TestGlobsAndHiveFolders(t *testing.T) {
	s := start(t, "")
	for i, name := range []string{"k=1/c=a%20b/01.csv", "k=1/c=x/02.csv", "k=2/c=__HIVE_DEFAULT_PARTITION__/10.csv", "k=2/_temporary/11.csv", "k=2/.12.csv"} {
		s.write("h/"+name, fmt.Sprintln(i+1))
	}
	bucket := laketest.NewBucket(t, s.Root)
	for _, start := range []string{"file('", "s3('" + bucket.URL + "/"} {
		s.expect(start+"h/",
			"SELECT * FROM TABLE**/*.csv') ORDER BY 1", `1 1 a b|2 1 x|3 2 \N`,
			"SELECT _file FROM TABLEk=?/*/{02..10}.csv') ORDER BY 1", "02.csv|10.csv",
			"SELECT c1 FROM TABLEk={1,3}/c={x,x}/02.csv') SETTINGS use_hive_partitioning = 0", "2",
			"SELECT count() FROM TABLE*.none', 'CSV', 'a Int8')", "0")
		s.Refuses(t, "SELECT * FROM "+start+"h/*.none')", fault.CannotExtractTableStructure, "with rows matches")
		s.Refuses(t, "SELECT * FROM "+start+"h/none.csv')", fault.FileDoesntExist, "none.csv")
	}
	bucket.Requests("")
	s.Expect(t, "SELECT sum(c1) FROM s3Cluster('swarm', '"+bucket.URL+"/h/**') WHERE k = 1", "3")
	if read := bucket.Requests("k=2"); len(read) > 0 {
		t.Errorf("read %s", read[0].URL)
	}
}

func TestOverwrittenFilesAreNotServedFromCaches(t *testing.T) {
	s := start(t, "")
	bucket := laketest.NewBucket(t, s.Root)
	for id := range int64(3) {
		s.write("x.parquet", string(laketest.Parquet(t, []row{{ID: id}, {ID: 9}})))
		for _, table := range []string{"file('x.parquet')", "s3('" + bucket.URL + "/x.parquet')", "url('" + bucket.URL + "/x.parquet')"} {
			s.expect(table, fmt.Sprint("SELECT id FROM TABLE WHERE id = ", id), fmt.Sprint(id))
		}
	}
}

func TestLaterFilesMustFitTheFirstOnesTypes(t *testing.T) {
	s := start(t, "")
	type required struct {
		X int64 `parquet:"x"`
	}
	s.write("narrow.parquet", string(laketest.Parquet(t, values[int32](1))))
	s.write("wide.parquet", string(laketest.Parquet(t, []value[int64]{{new(int64(1 << 40))}, {}})))
	s.write("required.parquet", string(laketest.Parquet(t, []required{{1}})))
	s.expect("file('{wide,narrow}.parquet')", "SELECT sum(x) FROM TABLE", "1099511627777")
	s.expect("file('{narrow,wide}.parquet', 'Parquet', 'x Nullable(Int64)')", "SELECT sum(x) FROM TABLE", "1099511627777")
	s.Refuses(t, "SELECT sum(x) FROM file('{narrow,wide}.parquet')", fault.TypeMismatch, "Int64 here but Int32")
	s.Refuses(t, "SELECT avg(x) FROM file('{required,wide}.parquet')", fault.CannotInsertNullInOrdinaryColumn, "give the structure")
}

func TestParquetThatWouldBeMisreadIsRefused(t *testing.T) {
	type pair struct {
		A int32 `parquet:"twin1"`
		B int32 `parquet:"twin2"`
	}
	s := start(t, "")
	s.write("twins.parquet", strings.ReplaceAll(string(laketest.Parquet(t, []pair{{1, 2}})), "twin2", "twin1"))
	s.Refuses(t, "SELECT * FROM file('twins.parquet')", fault.DuplicateColumn, "two columns named twin1")

	const lastJulianDay = 5373484
	s.write("spark.parquet", string(laketest.Parquet(t, values(deprecated.Int96{0, 0, lastJulianDay}))))
	s.Refuses(t, "SELECT * FROM file('spark.parquet')", fault.DecimalOverflow, "DateTime64(6)")
	s.expect("file('spark.parquet', 'Parquet', 'x DateTime64(6)')", "SELECT x FROM TABLE", "9999-12-31 00:00:00.000000")
}
