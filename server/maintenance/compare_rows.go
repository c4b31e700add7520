package maintenance

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/source"
	"floegate/exec/text"
	"floegate/exec/types"
)

// maxNamedPartitions is the most that a second reading names one by one. Beyond it, all are read again.
const maxNamedPartitions = 1000

// column returns the position of a shared column.
func (c *comparing) column(name string) int {
	if at := slices.IndexFunc(c.shared, func(s sharedColumn) bool { return s.name == name }); at >= 0 {
		return at
	}
	return slices.IndexFunc(c.shared, func(s sharedColumn) bool { return strings.EqualFold(s.name, name) })
}

// aliases returns the names that both sides give some shared columns.
func aliases(positions []int) (names []string) {
	for _, position := range positions {
		names = append(names, fmt.Sprint("_c", position))
	}
	return names
}

// both returns a subquery of the outputs for the rows of both tables that meet a condition. _side is 0 for the source.
func (c *comparing) both(outputs, condition, groupBy string) (string, error) {
	var sides [2]string
	for side, table := range []*Table{c.Source, c.Replica} {
		matches, err := c.condition(table, c.Filter)
		if err != nil {
			return "", err
		}
		renamed := make([]string, len(c.shared))
		for i, column := range c.shared {
			renamed[i] = fmt.Sprintf("%s AS _c%d", column.exprs[side], i)
		}
		sides[side] = fmt.Sprintf("SELECT %d AS _side, %s FROM (SELECT %s FROM (SELECT * FROM %s.t%[1]d WHERE %[5]s) AS _t) WHERE %s %s",
			side, outputs, list(renamed), overlayDatabase, matches, condition, groupBy)
	}
	return "(" + sides[0] + " UNION ALL " + sides[1] + ")", nil
}

// differing groups both tables' rows by some columns, and returns those columns and each side's number of rows, for the
// groups that differ. Given columns to blame, it adds whether each does. Sums of hashes do not depend on order.
func (c *comparing) differing(ctx context.Context, by, blamed []int, condition string, limit int) (result, error) {
	keys, hashes := aliases(by), []string{"rowFingerprint(*)"}
	for _, column := range aliases(blamed) {
		hashes = append(hashes, "rowFingerprint("+column+")")
	}
	sums, verdicts := []string{"count() AS _rows"}, []string{"sumIf(_rows, _side = 0) AS _source", "sumIf(_rows, _side = 1) AS _replica"}
	for i, hash := range hashes {
		sums = append(sums, fmt.Sprintf("sum(%s) AS _h%d", hash, i))
		verdicts = append(verdicts, fmt.Sprintf("sumIf(_h%d, _side = 0) != sumIf(_h%[1]d, _side = 1) AS _d%[1]d", i))
	}
	groupBy, orderBy := "", ""
	if len(keys) > 0 {
		groupBy, orderBy = "GROUP BY "+list(keys), "ORDER BY "+list(keys)
	}
	rows, err := c.both(list(keys, sums), condition, groupBy)
	if err != nil {
		return result{}, err
	}
	return c.query(ctx, map[string]source.Table{"t0": c.Source.rows, "t1": c.Replica.rows},
		fmt.Sprintf("SELECT %s FROM %s %s HAVING _source != _replica OR _d0 %s LIMIT %d", list(keys, verdicts), rows, groupBy, orderBy, limit))
}

// among returns a condition that holds at least for the given groups. It tests each column alone, which prunes.
func (c *comparing) among(by []int, groups result) string {
	conditions := []string{"1"}
	for i, name := range aliases(by) {
		values, tests := groups.Columns[i], []string{"0"}
		if values.Type.IsFloat() || values.Type.IsContainer() || values.Type.IsDateTime() || groups.Rows > maxNamedPartitions {
			continue // whose text may not name the value exactly
		}
		var literals []string
		for row := range groups.Rows {
			if values.IsNull(row) {
				tests[0] = name + " IS NULL"
			} else {
				literals = append(literals, types.Quote(groups.texts(row, i, i+1, text.Raw)[0]))
			}
		}
		if literals != nil {
			tests = append(tests, name+" IN ("+list(literals)+")")
		}
		conditions = append(conditions, "("+strings.Join(slices.DeleteFunc(tests, func(t string) bool { return t == "0" }), " OR ")+")")
	}
	return strings.Join(conditions, " AND ")
}

func (c *comparing) subject(by []int, groups result, row int) string {
	names := make([]string, len(by))
	for i, position := range by {
		names[i] = c.shared[position].name
	}
	return partitionName(names, groups.texts(row, 0, len(by), text.Raw))
}

func (c *comparing) compareRows(ctx context.Context) error {
	if c.MetadataOnly || len(c.shared) == 0 {
		return nil
	}
	if err := cmp.Or(c.Source.unreadable, c.Replica.unreadable); err != nil {
		return fmt.Errorf("the rows cannot be compared, though the metadata alone can: %w", err)
	}
	var partitioning, key []int
	keys, _ := c.Source.keys()
	for _, name := range keys {
		if at := c.column(name); at >= 0 {
			partitioning = append(partitioning, at)
		}
	}
	for _, name := range c.Key {
		if key = append(key, c.column(name)); c.column(name) < 0 {
			return fault.UnknownIdentifier.Errorf("the key %s is not a column of both tables", name)
		}
	}
	partitions, err := c.differing(ctx, partitioning, nil, "1", math.MaxInt32)
	if err != nil {
		return err
	}
	for row := range partitions.Rows {
		counts := partitions.texts(row, len(partitioning), len(partitioning)+2, text.Raw)
		if counts[0] == counts[1] {
			counts[1] += " other"
		}
		c.note("rows", cmp.Or(c.subject(partitioning, partitions, row), "all"), counts[0]+" rows", counts[1]+" rows", true)
	}
	if key == nil || partitions.Rows == 0 {
		return nil
	}
	return c.listRows(ctx, key, c.among(partitioning, partitions))
}

// listRows finds the keys whose rows differ, and then for those alone the columns that do.
func (c *comparing) listRows(ctx context.Context, key []int, inPartitions string) error {
	keys, err := c.differing(ctx, key, nil, inPartitions, c.MaxRows)
	if err != nil || keys.Rows == 0 {
		return err
	}
	all := make([]int, len(c.shared))
	for i := range all {
		all[i] = i
	}
	rows, err := c.differing(ctx, key, all, inPartitions+" AND "+c.among(key, keys), c.MaxRows)
	for row := range rows.Rows {
		counts, verdicts := rows.Columns[len(key):], rows.Columns[len(key)+3:]
		d := Difference{Kind: "changed row", Subject: c.subject(key, rows, row), Decides: true}
		switch source, replica := counts[0].Int(row), counts[1].Int(row); {
		case source != replica:
			if d.Kind, d.Source, d.Replica = "missing row", fmt.Sprint(source, " rows"), fmt.Sprint(replica, " rows"); replica > source {
				d.Kind = "extra row"
			}
		default:
			var changed []string
			for i, column := range c.shared {
				if verdicts[i].Int(row) != 0 {
					changed = append(changed, column.name)
				}
			}
			d.Replica = "other " + cmp.Or(list(changed), "combinations of values")
		}
		c.found = append(c.found, d)
	}
	return err
}
