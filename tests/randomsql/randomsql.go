// Package randomsql makes seeded random queries from the grammar in grammar.txt.
//
// They read only numbers_mt and icebergLocal('events'), so that ClickHouse can run them too, and end in ORDER BY ALL,
// so that their outputs can be compared as text.
package randomsql

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

//go:embed grammar.txt
var grammar string

var rules = func() map[string][]string {
	rules, name := map[string][]string{}, ""
	for line := range strings.SplitSeq(grammar, "\n") {
		if rule, isHeading := strings.CutSuffix(line, ":"); isHeading {
			name = rule
		} else if line != "" && line[0] != '#' {
			rules[name] = append(rules[name], strings.Split(line, " | ")...)
		}
	}
	return rules
}()

var (
	placeholder = regexp.MustCompile(`\{(\w+:)?[a-z-]+\}|@\w+`)
	valueList   = regexp.MustCompile(`(\[.*\])\[n\]`)
)

type generator struct{ *rand.Rand }

// Query returns the query of a seed.
func Query(seed uint64) string {
	g := generator{rand.New(rand.NewPCG(seed, 0))}
	query := g.expand("query", "l", 2+g.IntN(3))
	query = strings.NewReplacer("{L}", g.table("l", query), "{R}", g.table("r", query)).Replace(query)
	query, settings, hasSettings := strings.Cut(query, " SETTINGS ")
	if query += " ORDER BY ALL"; hasSettings {
		query += " SETTINGS " + settings
	}
	return query
}

func (g generator) choose(choices ...string) string { return choices[g.IntN(len(choices))] }

// expand takes columns from one side, l or r, or from both.
func (g generator) expand(rule, side string, depth int) string {
	if _, nests := rules[rule+"-leaf"]; nests {
		if depth--; depth <= 0 {
			rule += "-leaf"
		}
	}
	return placeholder.ReplaceAllStringFunc(g.choose(rules[rule]...), func(found string) string {
		if column, isColumn := strings.CutPrefix(found, "@"); isColumn && side == "both" {
			return g.choose("l_", "r_") + column
		} else if isColumn {
			return side + "_" + column
		}
		if side, rule, forced := strings.Cut(strings.Trim(found, "{}"), ":"); forced {
			return g.expand(rule, side, depth)
		}
		return g.expand(strings.Trim(found, "{}"), side, depth)
	})
}

// table defines the columns of one side that a query mentions. It is sometimes empty.
func (g generator) table(side, query string) string {
	words := strings.FieldsFunc(query, func(r rune) bool { return r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') })
	rule, id, source := "columns", "number", "numbers_mt("+g.choose("0", "1", "9", "30", "30", "30", "60", "60")+")"
	if !strings.Contains(query, "{R}") && g.IntN(4) == 0 {
		rule, id, source = "event-columns", "toUInt64(event_id)", "icebergLocal('events')"
	}
	columns := []string{id + " AS " + side + "_id"}
	for _, column := range rules[rule] {
		if name, definition, _ := strings.Cut(column, " = "); slices.Contains(words, side+"_"+name) {
			row := fmt.Sprintf("$1[intHash32(number + %d) %% length($1) + 1]", g.IntN(1000))
			columns = append(columns, valueList.ReplaceAllString(definition, row)+" AS "+side+"_"+name)
		}
	}
	return fmt.Sprintf("(SELECT %s FROM %s) AS %s", strings.Join(columns, ", "), source, side)
}
