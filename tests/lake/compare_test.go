package lake

import (
	"strings"
	"testing"

	"floegate/exec/fault"
	"floegate/tests/harness"
)

func TestCompareTables(t *testing.T) {
	s := start(t, "")
	write := func(name, query string) { s.Query(t, "INSERT INTO FUNCTION file('"+name+".parquet') "+query) }
	write("same", "SELECT * FROM icebergLocal('events') ORDER BY url")
	write("changed", "SELECT * REPLACE (if(event_id = 9, 90000, event_id) AS event_id) FROM (SELECT * REPLACE (if(event_id = 7, 'x', url) AS url) FROM icebergLocal('events'))")
	write("narrow", "SELECT * EXCEPT (url) FROM icebergLocal('events')")
	s.run("compare-tables events same.parquet", 0, "The tables are equal")
	s.run("compare-tables events same.parquet --metadata-only", 1, "differ")
	s.run("compare-tables events changed.parquet --key event_id", 1, "changed row", "missing row", "extra row", "90000")
	s.run("compare-tables events narrow.parquet --json", 1, `"equal":false`, "url")
	s.run("compare-tables events nowhere", 2, "nowhere")
	s.run("compare-tables events same.parquet --key nothing", 2, "nothing")
	s.expect("compareTables('events', 'changed.parquet', 'event_id')",
		"SELECT kind FROM TABLE WHERE kind LIKE '% row' ORDER BY 1", "changed row|extra row|missing row")

	for i, c := range []struct{ source, replica, differs string }{
		{"1, 1, 2", "1, 2, 2", "1"}, {"1, 1, 2, 2", "3, 3, 2, 2", "1"}, {"NULL, 1.5", "0, 1.5", "1"}, {"nan, 1", "1, -nan", "0"},
		{"nan, NULL", "NULL, NULL, nan", "1"}, {"'', NULL", "NULL, ''", "0"}, {"[1], [2, 3]", "[1, 2], [3]", "1"},
	} {
		name := string(rune('a' + i))
		write(name+"1", "SELECT arrayJoin(["+c.source+"]) AS x")
		write(name+"2", "SELECT arrayJoin(["+c.replica+"]) AS x")
		s.Expect(t, "SELECT count() > 0 FROM compareTables('"+name+"1.parquet', '"+name+"2.parquet') WHERE decides", c.differs)
	}
}

func TestCompareColumnsAndContainers(t *testing.T) {
	s := start(t, "")
	for i, c := range []struct{ source, replica, differs string }{
		{"1 AS x, 2 AS _c0", "1 AS x, 3 AS _c0", "1"}, {"1 AS x, 2 AS _c0", "2 AS _c0, 1 AS x", "0"},
		{"1 AS v, 1 AS V", "1 AS v", "1"}, {"1 AS V, 2 AS v", "2 AS v, 1 AS V", "0"}, {"1 AS V", "1 AS v", "0"},
		{"[nan] AS x", "[-nan] AS x", "0"},
		{"map('a', 1, 'b', 2) AS x", "map('b', 2, 'a', 1) AS x", "0"}, {"map('a', 1, 'b', 2) AS x", "map('b', 1, 'a', 2) AS x", "1"},
	} {
		name := string(rune('a' + i))
		s.Query(t, "INSERT INTO FUNCTION file('"+name+"1.parquet') SELECT "+c.source+" FROM numbers(3)")
		s.Query(t, "INSERT INTO FUNCTION file('"+name+"2.parquet') SELECT "+c.replica+" FROM numbers(3)")
		s.Expect(t, "SELECT count() > 0 FROM compareTables('"+name+"1.parquet', '"+name+"2.parquet') WHERE decides", c.differs)
	}
}

func TestCheckFilters(t *testing.T) {
	s := start(t, "")
	last := strings.TrimSpace(s.Query(t, "SELECT max(event_date) FROM icebergLocal('events')"))
	check := func(filter string, status int, mentions ...string) {
		harness.ExpectCommand(t, s.Root, []string{"check-filters", "events", "--now", last, "--filter", filter}, status, mentions...)
	}
	check(`event_date > '#{#nowUtc().minusDays(2).toString("yyyy-MM-dd")}'`, 0, "["+last+"]]", "Rows:                  1000\n")
	check(`url = 'x'`, 1, "url", "^")
	check(`event_date > '#{#nowUtc().minusDayz(2)}'`, 1, "minusDayz")
	s.expect(`checkFilter('events', 'event_date = "`+last+`"')`, "SELECT partition, files, rows FROM TABLE", "['"+last+"'] 1 500")
	s.Refuses(t, "SELECT * FROM checkFilter('/etc', '')", fault.PathAccessDenied, "/etc")
}
