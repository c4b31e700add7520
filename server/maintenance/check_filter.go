package maintenance

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"floegate/exec/source"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/server/maintenance/filter"
	"floegate/tablefuncs"
	"floegate/tablefuncs/storage"
)

// Match is a partition that a filter selects.
type Match struct {
	Values []string `json:"values"`
	Files  int64    `json:"files"`
	// Rows is -1 if the files cannot be read.
	Rows  int64 `json:"rows"`
	Bytes int64 `json:"bytes"`
}

const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// keyFields returns the columns that a filter may test: those that the partitions are derived from.
func (t *Table) keyFields() (fields []types.Field, _ error) {
	if t.isHive() {
		return tablefuncs.HiveFields(t.entry.PartitionKeys)
	}
	for _, key := range t.files().Partitioning {
		columns := t.files().Columns()
		column := columns[slices.IndexFunc(columns, func(c source.Column) bool { return c.Name == key.Column })]
		fields = append(fields, types.Field{Name: column.Name, Type: column.Type})
	}
	return fields, nil
}

func (Tools) condition(t *Table, expanded string) (string, error) {
	keys, err := t.keyFields()
	if err != nil {
		return "", err
	}
	return filter.ToSQL(expanded, keys)
}

// matchingPartitions returns the partitions whose values meet a filter. For a lake table, it returns all of them unless
// the filter tests only keys that are the columns' very values.
func (tools Tools) matchingPartitions(ctx context.Context, t *Table, expanded string) (map[string]*partition, error) {
	all, err := t.partitions(ctx)
	if err != nil || expanded == "" {
		return all, err
	}
	condition, err := tools.condition(t, expanded)
	if err != nil {
		return nil, err
	}
	fields, _ := t.keyFields() // as above
	if keys, _ := t.keys(); len(keys) < len(fields) {
		return all, nil
	}
	names := slices.Sorted(maps.Keys(all))
	rows := vector.Block{Rows: len(names)}
	for i, field := range fields {
		fields[i].Type = field.Type.OrNull()
		values, parse := vector.NewBuilder(fields[i].Type, nil), text.NewParser(fields[i].Type, text.Raw, text.Options{Zone: time.UTC})
		for _, name := range names {
			// Like Hive, this takes a value that does not suit its key's type for NULL.
			if value := all[name].values[i]; value == hiveNull || parse(values, []byte(value)) != nil {
				values.AppendDefault()
			}
		}
		rows.Columns = append(rows.Columns, values.Vector())
	}
	name := types.Field{Name: "_partition", Type: types.Of(types.String)}
	rows.Columns = append(rows.Columns, vector.OfStrings(name.Type, names...))
	selected, err := tools.query(ctx, map[string]source.Table{"t": source.InMemory("partitions", append(fields, name), rows)},
		"SELECT _partition FROM "+overlayDatabase+".t WHERE "+condition)
	matching := map[string]*partition{}
	for row := range selected.Rows {
		matching[selected.Columns[0].Text(row)] = all[selected.Columns[0].Text(row)]
	}
	return matching, err
}

// transformFunctions show the partitions of Iceberg's time transforms. Others are not told apart.
var transformFunctions = map[string]string{"": "", "year": "toYear", "month": "toYYYYMM", "day": "toDate", "hour": "toStartOfHour"}

// Matches returns the partitions that an expanded filter selects, ordered as text, and at most limit if that is positive.
func (tools Tools) Matches(ctx context.Context, t *Table, expanded string, limit int) (matches []Match, err error) {
	condition, err := tools.condition(t, expanded)
	if err != nil {
		return nil, err
	}
	if t.isHive() {
		return tools.hiveMatches(ctx, t, expanded, condition, limit)
	}
	var keys []string
	for _, key := range t.files().Partitioning {
		if function, shown := transformFunctions[key.Transform]; shown {
			keys = append(keys, fmt.Sprintf("%s(%s) AS _k%d", function, types.QuoteName(key.Column), len(keys)))
		}
	}
	groups, err := tools.query(ctx, map[string]source.Table{"t": t.rows}, fmt.Sprintf(
		"SELECT %s FROM (SELECT %s FROM %s.t WHERE %s GROUP BY ALL) GROUP BY ALL HAVING count() > 0",
		list([]string{"count(), sum(_rows), sum(_size), COLUMNS('^_k')"}), list(keys, []string{"_path, _size, count() AS _rows"}), overlayDatabase, condition))
	for row := range groups.Rows {
		values := groups.texts(row, 3, len(groups.Columns), text.Raw)
		matches = append(matches, Match{values, groups.Columns[0].Int(row), groups.Columns[1].Int(row), groups.Columns[2].Int(row)})
	}
	return firstOf(matches, limit), err
}

func firstOf(matches []Match, limit int) []Match {
	slices.SortFunc(matches, func(a, b Match) int { return slices.Compare(a.Values, b.Values) })
	if limit > 0 {
		return matches[:min(limit, len(matches))]
	}
	return matches
}

// hiveMatches asks the metastore, which also knows the partitions that have no rows.
func (tools Tools) hiveMatches(ctx context.Context, t *Table, expanded, condition string, limit int) (matches []Match, _ error) {
	partitions, err := tools.matchingPartitions(ctx, t, expanded)
	if err != nil {
		return nil, err
	}
	for _, p := range partitions {
		matches = append(matches, Match{Values: p.values})
	}
	var counts result
	if t.rows != nil {
		if counts, err = tools.query(ctx, map[string]source.Table{"t": t.rows},
			"SELECT _path, count() FROM "+overlayDatabase+".t WHERE "+condition+" GROUP BY _path"); err != nil {
			return nil, err
		}
	}
	rowsByPath := map[string]int64{}
	for row := range counts.Rows {
		rowsByPath[counts.Columns[0].Text(row)] = counts.Columns[1].Int(row)
	}
	keys, _ := t.keys()
	matches = firstOf(matches, limit)
	for i := range matches {
		m := &matches[i]
		p := partitions[partitionName(keys, m.Values)]
		if err := p.listFiles(ctx); err != nil {
			return nil, err
		}
		for _, file := range p.files {
			m.Files, m.Bytes, m.Rows = m.Files+1, m.Bytes+file.Size, m.Rows+rowsByPath[storage.Join(file.location.Bucket, file.Path)]
		}
		if t.rows == nil {
			m.Rows = -1
		}
	}
	return matches, nil
}

// GenerateFilter returns a filter for the source's partitions that the replica lacks or has otherwise.
func (tools Tools) GenerateFilter(ctx context.Context, source, replica *Table) (string, error) {
	var sides [2]map[string]*partition
	for side, t := range []*Table{source, replica} {
		var err error
		if sides[side], err = t.partitions(ctx); err != nil {
			return "", err
		}
	}
	keys, _ := source.keys()
	var selected []string
	for _, name := range slices.Sorted(maps.Keys(sides[0])) {
		c, own := &comparing{Tools: tools, Comparison: Comparison{MetadataOnly: true}}, sides[0][name]
		if other := sides[1][name]; other != nil {
			c.compareProperties(name, own.properties, other.properties)
			if err := c.compareFiles(ctx, name, own, other); err != nil {
				return "", err
			} else if c.found == nil {
				continue
			}
		}
		tests := make([]string, len(keys))
		for i, key := range keys {
			tests[i] = key + "='" + strings.ReplaceAll(own.values[i], "'", "''") + "'"
		}
		selected = append(selected, "("+strings.Join(tests, " AND ")+")")
	}
	return strings.Join(selected, " OR "), nil
}
