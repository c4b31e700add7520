package tablefuncs

import (
	"context"
	"slices"

	"floegate/exec/fault"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/tablefuncs/prune"
	"floegate/tablefuncs/scan"
	"floegate/tablefuncs/schema"
)

// declaredFields returns nil if the call gives no structure.
func (r *request) declaredFields() ([]types.Field, error) {
	if r.Structure == "" {
		return nil, nil
	}
	fields, err := types.ParseStructure(r.Structure)
	if err != nil {
		// The parser's message would quote the argument, which may be a misplaced secret.
		return nil, fault.CodeOf(err).Errorf("cannot parse the structure argument; its form is 'name Type, ...'")
	}
	return fields, nil
}

// withStructure lets a call's structure pick, order and cast the columns of a table that knows its own.
func withStructure(open opener) opener {
	return func(ctx context.Context, r *request) (*scan.Table, error) {
		declared, err := r.declaredFields()
		if err != nil {
			return nil, err
		}
		table, err := open(ctx, r)
		if err != nil || len(declared) == 0 {
			return table, err
		}
		picked, err := pick(table.Fields, declared)
		if err != nil {
			return nil, err
		}
		table = picked.of(table)
		for i, own := range table.Fields {
			if shown := declared[i].Type; own.Unsupported == "" && !agree(own.Type, shown) {
				if own.Type.Nullable && !shown.IsContainer() { // since a NULL would otherwise fail, or pass for a value
					shown = shown.OrNull()
				}
				table.Fields[i] = new(*own)
				table.Fields[i].Shown = shown
			}
		}
		return table, nil
	}
}

// picking holds the table's position of each declared column.
type picking []int

func pick(own []*schema.Field, declared []types.Field) (picked picking, err error) {
	names := make([]string, len(own))
	for i, field := range own {
		names[i] = field.Name
	}
	for _, field := range declared {
		at := slices.Index(names, field.Name)
		switch {
		case at < 0:
			return nil, fault.BadArguments.Errorf("the table has no column %s%s", field.Name, fault.Suggest(field.Name, slices.Values(names)))
		case slices.Contains(picked, at):
			return nil, fault.BadArguments.Errorf("column %s is declared twice", field.Name)
		}
		picked = append(picked, at)
	}
	return picked, nil
}

// agree reports whether two types differ only by Nullable and LowCardinality, at any depth.
func agree(a, b *types.Type) bool {
	if a.IsContainer() {
		return a.Kind == b.Kind && (b.Names == nil || slices.Equal(a.Names, b.Names)) && slices.EqualFunc(a.Elems, b.Elems, agree)
	}
	return a.NotNull().WithLowCardinality(false).Equal(b.NotNull().WithLowCardinality(false))
}

func (p picking) of(whole *scan.Table) *scan.Table {
	table := *whole
	table.Fields = make([]*schema.Field, len(p))
	for i, at := range p {
		table.Fields[i] = whole.Fields[at]
	}
	table.Manifests = func(ctx context.Context, keep func(prune.Zones) []bool) ([]scan.Manifest, error) {
		manifests, err := whole.Manifests(ctx, func(zones prune.Zones) []bool { return keep(pickedZones{zones, p}) })
		manifests = slices.Clone(manifests)
		for i, manifest := range manifests {
			manifests[i].Load = func(ctx context.Context) (scan.Files, error) {
				files, err := manifest.Load(ctx)
				return pickedFiles{pickedZones{files, p}, files}, err
			}
		}
		return manifests, err
	}
	return &table
}

type pickedZones struct {
	prune.Zones
	picked picking
}

func (z pickedZones) Bounds(column int) *prune.Bounds { return z.Zones.Bounds(z.picked[column]) }

func (z pickedZones) FieldBounds(column int, path []int) *prune.Bounds {
	return prune.FieldBounds(z.Zones, z.picked[column], path)
}

func (z pickedZones) MayContain(zone, column int, values *vector.Vector) bool {
	sets, can := z.Zones.(prune.Prober)
	return !can || sets.MayContain(zone, z.picked[column], values)
}

type pickedFiles struct {
	pickedZones
	files scan.Files
}

func (f pickedFiles) Place(file int) (scan.Place, error) { return f.files.Place(file) }

func (f pickedFiles) Describe(ctx context.Context, i int, columns []int) (scan.File, error) {
	own := make([]int, len(columns))
	for at, column := range columns {
		own[at] = f.picked[column]
	}
	file, err := f.files.Describe(ctx, i, own)
	file.Constants, file.Fields = renumber(file.Constants, f.picked), renumber(file.Fields, f.picked)
	return file, err
}

func renumber[T any](byOwn map[int]T, picked picking) map[int]T {
	byPicked := make(map[int]T, len(byOwn))
	for at, value := range byOwn {
		byPicked[slices.Index(picked, at)] = value
	}
	return byPicked
}
