package maintenance

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"floegate/exec/types"
	"floegate/tablefuncs/storage"
)

// Difference is one finding. Source and Replica are empty for a side that lacks the subject.
type Difference struct {
	// Kind is column, partitioning, property, partition, file, rows, missing row, extra row or changed row.
	Kind    string `json:"kind"`
	Subject string `json:"subject"`
	Source  string `json:"source"`
	Replica string `json:"replica"`
	// Decides is false for what two equal tables may differ in.
	Decides bool `json:"decides"`
}

// Comparison says what to compare.
type Comparison struct {
	Source, Replica *Table
	// Key, if set, names the columns by which single rows are matched and listed, up to MaxRows of them.
	Key     []string
	MaxRows int
	// Filter is an expanded partition filter.
	Filter string
	// MetadataOnly reads no rows, and lets files and properties decide.
	MetadataOnly bool
}

type comparing struct {
	Tools
	Comparison
	// shared lists the columns of both tables, as expressions on each that have one type.
	shared []sharedColumn
	found  []Difference
}

type sharedColumn struct {
	name  string
	exprs [2]string
	typ   *types.Type
}

// Equal reports whether none of the differences decides.
func Equal(differences []Difference) bool {
	return !slices.ContainsFunc(differences, func(d Difference) bool { return d.Decides })
}

// Compare returns the differences.
func (tools Tools) Compare(ctx context.Context, comparison Comparison) ([]Difference, error) {
	c := &comparing{Tools: tools, Comparison: comparison}
	for _, step := range []func(context.Context) error{c.compareColumns, c.compareLayout, c.compareRows} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return c.found, nil
}

func (c *comparing) note(kind, subject, source, replica string, decides bool) {
	if source != replica {
		c.found = append(c.found, Difference{kind, subject, source, replica, decides || c.MetadataOnly})
	}
}

// essence removes what formats differ in without the values differing: whether NULL is allowed, and the zone shown.
func essence(t *types.Type) *types.Type {
	plain := *t
	plain.Nullable, plain.LowCardinality, plain.Zone, plain.Elems = false, false, "", nil
	for _, elem := range t.Elems {
		plain.Elems = append(plain.Elems, essence(elem))
	}
	return &plain
}

// pairColumns returns each source column's position in the replica, or -1. Hive lowers names, so those left over match
// in any letter case.
func pairColumns(source, replica []types.Field) []int {
	pairs := slices.Repeat([]int{-1}, len(source))
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		for i, own := range source {
			for at := 0; at < len(replica) && pairs[i] < 0; at++ {
				if same(own.Name, replica[at].Name) && !slices.Contains(pairs, at) {
					pairs[i] = at
				}
			}
		}
	}
	return pairs
}

func (c *comparing) compareColumns(ctx context.Context) error {
	source, err := c.columns(ctx, c.Source)
	if err != nil {
		return err
	}
	replica, err := c.columns(ctx, c.Replica)
	if err != nil {
		return err
	}
	pairs := pairColumns(source, replica)
	for i, own := range source {
		at := pairs[i]
		if at < 0 {
			c.note("column", own.Name, own.Type.String(), "", true)
			continue
		}
		other := replica[at]
		sameType := essence(own.Type).Equal(essence(other.Type))
		c.note("column", own.Name, own.Type.String(), other.Type.String(), !sameType)
		c.note("column", own.Name, fmt.Sprint("position ", i+1), fmt.Sprint("position ", at+1), false)
		// Qualified, since an alias would hide a column of its name, and Spark too calls columns _c0.
		column := sharedColumn{own.Name, [2]string{"_t." + types.QuoteName(own.Name), "_t." + types.QuoteName(other.Name)}, own.Type}
		if !sameType {
			if column.typ, err = types.Common(own.Type, other.Type); err != nil {
				continue
			}
			for side, name := range column.exprs {
				column.exprs[side] = "CAST(" + name + ", " + types.Quote(column.typ.String()) + ")"
			}
		}
		c.shared = append(c.shared, column)
	}
	for at, other := range replica {
		if !slices.Contains(pairs, at) {
			c.note("column", other.Name, "", other.Type.String(), true)
		}
	}
	return nil
}

func (c *comparing) compareProperties(subject string, source, replica map[string]string) {
	for _, name := range union(source, replica) {
		c.note("property", strings.TrimSpace(subject+" "+name), source[name], replica[name], false)
	}
}

func (c *comparing) compareLayout(ctx context.Context) (err error) {
	_, sourceKeys := c.Source.keys()
	_, replicaKeys := c.Replica.keys()
	c.note("partitioning", "keys", list(sourceKeys), list(replicaKeys), false)
	c.compareProperties("", c.Source.properties(), c.Replica.properties())
	var sides [2]map[string]*partition
	for side, table := range []*Table{c.Source, c.Replica} {
		if sides[side], err = c.matchingPartitions(ctx, table, c.Filter); err != nil {
			return err
		}
	}
	for _, name := range union(sides[0], sides[1]) {
		source, replica := sides[0][name], sides[1][name]
		switch {
		case source == nil:
			c.note("partition", name, "", "present", false)
		case replica == nil:
			c.note("partition", name, "present", "", false)
		default:
			c.compareProperties(name, source.properties, replica.properties)
			if err := c.compareFiles(ctx, name, source, replica); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *comparing) compareFiles(ctx context.Context, name string, source, replica *partition) error {
	for _, p := range []*partition{source, replica} {
		if err := p.listFiles(ctx); err != nil {
			return err
		}
	}
	for _, file := range union(source.files, replica.files) {
		var facts [2]string
		pair := [2]dataFile{source.files[file], replica.files[file]}
		for side, f := range pair {
			if f.Path != "" {
				facts[side] = fmt.Sprint(f.Size, " bytes")
			}
		}
		// Checksums read every byte, so they are left out when the rows will be compared, or S3's own agree.
		sameTag := pair[0].location.Kind == storage.S3 && pair[0].Version != "" && pair[0].Version == pair[1].Version
		if facts[0] == facts[1] && c.MetadataOnly && !sameTag {
			for side, f := range pair {
				var err error
				if facts[side], err = f.checksum(ctx); err != nil {
					return err
				}
			}
		}
		if source.folder != nil {
			file = storage.Join(name, file)
		}
		c.note("file", file, facts[0], facts[1], false)
	}
	return nil
}
