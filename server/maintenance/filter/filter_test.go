package filter

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"floegate/exec/types"
)

var (
	now     = time.Date(2026, 3, 31, 23, 30, 5, 120e6, time.UTC)
	keys, _ = types.ParseStructure("day Nullable(String), hour Int32, date Date32")
)

func translate(filter string) string {
	sql, err := Expand(filter, now)
	if err == nil {
		sql, err = ToSQL(sql, keys)
	}
	if err != nil {
		return err.Error()
	}
	return sql
}

func TestExpand(t *testing.T) {
	for expression, want := range map[string]string{
		`#nowEuropeLondon().minusDays(3).toString("yyyy-MM-dd")`:       "2026-03-29",
		` #nowUtc().minusMonths(1).toString('yyyyMMdd''T''HH') `:       "20260228T23",
		`#nowAmericaLosAngeles().plusHours(1).toString("HH:mm ZZ")`:    "17:30 -07:00",
		`#nowEuropeLondon().minusDays(4).toString("dd HH:mm")`:         "28 00:30",
		`#nowEuropeLondon().minusHours(96).toString("dd HH:mm")`:       "27 23:30",
		`#zeroPadLeft(#nowInZone('Asia/Tokyo').getMonthOfYear(), 3)`:   "004",
		`#nowUtc().withDayOfMonth(1).minusDays(1).toLocalDate()`:       "2026-02-28",
		`#nowUtc().year - 1 + "/" + #nowUtc().toString("MMM d EEE")`:   "2025/Mar 31 Tue",
		`#nowUtc().withDayOfWeek(1).withTimeAtStartOfDay().toString()`: "2026-03-30T00:00:00.000Z",
	} {
		if got, err := Expand("<#{"+expression+"}>", now); err != nil || got != "<"+want+">" {
			t.Errorf("%s gave %s, %v; want %s", expression, got, err, want)
		}
	}
}

func TestToSQL(t *testing.T) {
	for filter, want := range map[string]string{
		`DAY >= "it's" and (hour<3 or 20 <= hour)`:    `day >= 'it\'s' AND (hour < '3' OR '20' <= hour)`,
		`(hour) not in (1, -2) AND date = 2026-03-01`: `hour NOT IN ('1', '-2') AND date = '2026-03-01'`,
		`day like '2026-.*' or hour between 1 and 2`:  `toString(day) LIKE '2026-%' OR (hour BETWEEN '1' AND '2')`,
		`date > date '#{#nowUtc().toLocalDate()}'`:    `date > '2026-03-31'`,
		``:                                 `1`,
		`day = 'a' and dya = 'b'`:          "dya is not a partition key; the keys are [day hour date]. Maybe you meant: day:\n  day = 'a' and dya = 'b'\n                ^",
		`day = '#{#nowUtc().minusDay(1)}'`: "there is no method minusDay for this value and these arguments:\n  day = '#{#nowUtc().minusDay(1)}'\n                     ^",
		`day = 5`:                          "day is a String, so this value needs quotes:\n  day = 5\n        ^",
		`day = '#{#nowUtc().withDayOfMonth(32).year}'`:  "there is no method withDayOfMonth",
		"#{'" + strings.Repeat("''", 5000) + "'}":       "a value may have at most",
		"#{" + strings.Repeat("'a'+", 5000) + "1}":      "a value may have at most",
		strings.Repeat("#{#zeroPadLeft(1, 4000)}", 300): "a filter may have at most",
		strings.Repeat("(", 1000):                       "too much nesting",
	} {
		if got := translate(filter); got != want && (!strings.HasPrefix(got, want) || strings.ContainsAny(want, "^'1")) {
			t.Errorf("%.80s\ngave %s\nwant %s", filter, got, want)
		}
	}
}

// Whatever the text, the SQL that comes of it is one condition that names only partition keys.
func FuzzFilter(f *testing.F) {
	f.Add(`day >= '#{#zeroPadLeft(#nowUtc().minusDays(2).toString("yyyy''-''MM"), 9)}' and (hour) in (1) or date < date '2026-01-01'`)
	f.Add("(`day` not like \"a.*\\\" or 3 <> hour) and hour not between -1 and 2")
	f.Add(`day = '#{#nowInZone("Asia/Tokyo").plusYears(1).withDayOfWeek(2).withHourOfDay(3).toString('xxxx ww EEE SSS Z') + (1 - #nowUtc().year)}'`)
	f.Fuzz(func(t *testing.T, filter string) {
		sql, err := Expand(filter, now)
		if err == nil {
			sql, err = ToSQL(sql, keys)
		}
		if err != nil {
			return
		}
		if rest := sqlWords.ReplaceAllString(sql, ""); rest != "" {
			t.Errorf("%s has %q", sql, rest)
		}
	})
}

var sqlWords = regexp.MustCompile(`(?s)'([^'\\]|\\.)*'|[ (),<>=!]|^1$|\b(day|hour|date|toString|AND|OR|NOT|IN|BETWEEN|LIKE)\b`)
