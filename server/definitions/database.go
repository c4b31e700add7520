package definitions

import (
	"context"
	"errors"
	"slices"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/server/catalog"
	"floegate/tablefuncs"
	"floegate/tablefuncs/catalogs"
)

var (
	plainEngines   = []string{"Atomic", "Ordinary", "Memory"}
	catalogEngines = []string{"DataLakeCatalog", "Iceberg"}
)

func (d *definition) isCatalog() bool {
	return d.Engine != nil && slices.Contains(catalogEngines, d.Engine.Name)
}

func (d *definition) info() catalog.Info {
	info := catalog.Info{Name: d.name, Engine: "Atomic", Comment: d.Comment, Create: d.Text}
	if d.Query != nil {
		info.Engine = "View"
	} else if d.Engine != nil {
		info.Engine = d.Engine.Name
	}
	return info
}

// Databases implements catalog.Definitions.
func (r *Registry) Databases(ctx context.Context) ([]catalog.Database, error) {
	all, err := r.current(ctx)
	initial := catalog.Info{Name: catalog.DefaultDatabase, Engine: "Atomic", Create: "CREATE DATABASE default"}
	found := []catalog.Database{database{r, all, initial}}
	for k, d := range all {
		switch {
		case k.family != databases || k.name == catalog.DefaultDatabase:
		case d.isCatalog():
			found = append(found, catalogDatabase{d})
		default:
			found = append(found, database{r, all, d.info()})
		}
	}
	return found, err
}

// database holds defined tables and views.
type database struct {
	registry *Registry
	all      map[key]*definition
	info     catalog.Info
}

func (b database) Info() catalog.Info { return b.info }

func byName(a, b catalog.Info) int { return strings.Compare(a.Name, b.Name) }

func (b database) Tables(context.Context, *query.Context) (infos []catalog.Info, _ error) {
	for k, d := range b.all {
		if k.family == tables && k.database == b.info.Name {
			infos = append(infos, d.info())
		}
	}
	slices.SortFunc(infos, byName)
	return infos, nil
}

func (b database) Table(ctx context.Context, q *query.Context, name string) (source.Table, error) {
	if d := b.all[key{tables, b.info.Name, name}]; d != nil {
		return d.open(ctx, q, definer(b.registry.Functions))
	}
	known, _ := b.Tables(ctx, q)
	return nil, catalog.UnknownTable(b.info.Name, name, known)
}

// catalogDatabase shows the tables of an outside catalog, each as `namespace.table`.
type catalogDatabase struct{ *definition }

func (d catalogDatabase) Info() catalog.Info { return d.info() }

func (d *definition) connect(ctx context.Context, q *query.Context) (_ *tablefuncs.Catalog, err error) {
	d.connecting.Lock()
	defer d.connecting.Unlock()
	if d.connected == nil {
		call, err := evaluate(ctx, q, d.Engine)
		if err != nil {
			return nil, err
		}
		if d.connected, err = tablefuncs.NewCatalog(call); err != nil {
			return nil, err
		}
	}
	return d.connected, nil
}

// Outside returns the catalog itself.
func (d catalogDatabase) Outside(ctx context.Context, q *query.Context) (*tablefuncs.Catalog, error) {
	return d.connect(ctx, q)
}

func (d catalogDatabase) Tables(ctx context.Context, q *query.Context) (infos []catalog.Info, _ error) {
	outside, err := d.connect(ctx, q)
	if err != nil {
		return nil, err
	}
	names, err := outside.Names(ctx)
	for _, name := range names {
		infos = append(infos, catalog.Info{Name: name, Engine: "DataLake"})
	}
	slices.SortFunc(infos, byName)
	return infos, err
}

func (d catalogDatabase) Table(ctx context.Context, q *query.Context, name string) (source.Table, error) {
	outside, err := d.connect(ctx, q)
	if err != nil {
		return nil, err
	}
	table, err := outside.Open(ctx, q, name)
	if errors.Is(err, catalogs.ErrNoTable) {
		known, _ := d.Tables(ctx, q) // only for a suggestion
		return nil, catalog.UnknownTable(d.name, name, known)
	}
	if err != nil {
		return nil, err
	}
	return table, nil
}

func (d *definition) checkDatabase(ctx context.Context, q *query.Context, scope source.Catalog) error {
	if d.Engine == nil || slices.Contains(plainEngines, d.Engine.Name) {
		return nil
	}
	if !d.isCatalog() {
		return fault.UnknownDatabaseEngine.Errorf("database engine %s is not supported; DataLakeCatalog is", d.Engine.Name)
	}
	outside, err := d.connect(ctx, q)
	if err == nil {
		err = mayReachLakes(ctx, q, scope)
	}
	if err == nil {
		_, err = outside.Namespaces(ctx)
	}
	return err
}

// mayReachLakes keeps a user who may not call lake functions from reaching any host through a catalog.
func mayReachLakes(ctx context.Context, q *query.Context, scope source.Catalog) error {
	f, err := scope.Function(q, "iceberg")
	if err != nil {
		return err
	}
	if _, err := f.Open(ctx, q, source.Call{}); fault.CodeOf(err) == fault.AccessDenied {
		return err
	}
	return nil
}
