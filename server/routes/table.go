package routes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"floegate/exec/query"
	"floegate/exec/settings"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/server/auth"
	"floegate/server/config"
	"floegate/tablefuncs"
	"floegate/tablefuncs/catalogs"
	"floegate/tablefuncs/delta"
	"floegate/tablefuncs/iceberg"
	"floegate/tablefuncs/scan"
	"floegate/tablefuncs/storage"
)

// tableRoute reads the tables at an address, which may hold variables.
type tableRoute struct {
	*route
	h             *Handler
	address       string
	addressedBy   []string
	store         catalogs.Options
	access        *storage.Access
	queryTemplate query.Info
}

// routeUser is who runs routes. It cannot log in.
var routeUser = &auth.User{Name: "routes", ReadOnly: true, Grants: auth.UsualGrants(), Settings: settings.Default()}

// prepareTable returns the route for rows, and any for the schema.
func (h *Handler) prepareTable(r *route, hadoop map[string]config.Text) (_ []*route, err error) {
	t := &tableRoute{
		route: r, h: h, address: string(cmp.Or(r.DeltaPath, r.IcebergPath)), store: catalogs.HadoopOptions(hadoop),
		queryTemplate: query.Info{User: routeUser.Name, Settings: settings.Default(), ServerZone: h.Service.Zone},
	}
	t.queryTemplate.Settings.MaxThreads = 1 // which also keeps the rows of a version in one order, for paging
	t.addressedBy, r.answer = variablesIn(t.address), t.lookUp
	if err := t.confine(); err != nil {
		return nil, err
	}
	needed := slices.Clone(t.addressedBy)
	for _, filter := range r.FilterVariables {
		if cmp.Or(filter.Column, filter.PathColumn) == "" || filter.PathVariable == "" && filter.StaticValue == nil {
			return nil, errors.New("a filter needs column or path-column, and path-variable or static-value")
		}
		needed = append(needed, filter.PathColumn, filter.PathVariable)
	}
	routes := []*route{r}
	if err = r.template.require(needed); err == nil && r.SchemaPath != "" {
		schema := &route{Resource: r.Resource, isSchema: true, answer: t.describe}
		if schema.template, err = parseTemplate(r.SchemaPath); err == nil {
			routes, err = append(routes, schema), schema.template.require(t.addressedBy)
		}
	}
	if err == nil && t.addressedBy == nil && h.snapshots.interval > 0 {
		go func() { _, _ = t.snapshot(h.snapshots.ctx, nil, time.Time{}) }() // a request will meet any error again
	}
	return routes, err
}

func (t template) require(names []string) error {
	for _, name := range names {
		if name != "" && !slices.Contains(t, "{"+name+"}") {
			return fmt.Errorf("%s has no variable {%s}", t, name)
		}
	}
	return nil
}

// confine keeps a local route inside the folder that its address fixes.
func (t *tableRoute) confine() (err error) {
	policy := t.h.Policy
	if storage.KindOf(t.address) == storage.Local {
		path := strings.TrimPrefix(t.address, "file:")
		if !filepath.IsAbs(path) {
			path = filepath.Join(policy.FilesRoot, path)
		}
		if t.address, err = filepath.Abs(path); err != nil {
			return err
		}
		fixed, _, _ := strings.Cut(t.address, "{")
		policy.FilesRoot = filepath.Dir(fixed)
	} else if _, rest, _ := strings.Cut(t.address, "://"); strings.Contains(strings.Split(rest, "/")[0], "{") && storage.KindOf(t.address) != storage.S3 {
		return errors.New("a variable cannot choose the host")
	}
	t.access, err = storage.NewAccess(policy)
	return err
}

func (t *tableRoute) attach(ctx context.Context) context.Context {
	return t.access.Attach(t.h.Service.Attach(ctx, routeUser))
}

func (t *tableRoute) newQuery() (*query.Context, error) {
	info := t.queryTemplate
	info.Start = time.Now()
	return query.New(info, t.h.Service.Node, t.h.Service.Memory)
}

const longestFolderName = 255

// folderName cannot leave its place in an address, on any store.
var folderName = regexp.MustCompile(`^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_ .=+-]*$`)

func (t *tableRoute) snapshot(ctx context.Context, values variables, since time.Time) (*snapshot, error) {
	for _, name := range t.addressedBy {
		if len(values[name]) > longestFolderName || !folderName.MatchString(values[name]) {
			return nil, badRequest("%s is not a possible name of a folder", name)
		}
	}
	address := values.fill(t.address)
	return t.h.snapshots.get(ctx, strconv.FormatBool(t.DeltaPath != "")+address, since, func() *heldTable {
		return &heldTable{address: address, pinned: t.addressedBy == nil, load: func(ctx context.Context, before *snapshot) (snapshot, error) {
			return t.load(t.attach(ctx), address, before)
		}}
	})
}

func (t *tableRoute) load(ctx context.Context, address string, before *snapshot) (s snapshot, _ error) {
	location, err := t.store.Locate(address, catalogs.Access{})
	if err != nil {
		return s, err
	}
	if s.Table, err = t.open(ctx, location); err != nil {
		if isIceberg, isDelta, unsure := tablefuncs.DetectLake(ctx, location); unsure == nil && !isIceberg && !isDelta && t.addressedBy != nil {
			return s, errNotFound
		}
		return s, err
	}
	for _, field := range s.Fields {
		m := newMember(types.Field{Name: field.Name, Type: field.Type}, text.Options{Zone: time.UTC})
		if field.Type.IsDate() || field.Type.IsDateTime() { // delta-fetch gives the stored numbers
			m.value = func(out []byte, v *vector.Vector, row int) []byte {
				flat, at := v.At(row)
				return strconv.AppendInt(out, flat.Int(at), 10)
			}
		}
		s.members = append(s.members, m)
	}
	if location.Kind != storage.Local && (before == nil || before.Version != s.Version) {
		go s.Warm(t.attach(t.h.snapshots.ctx))
	}
	return s, nil
}

func (t *tableRoute) open(ctx context.Context, location storage.Location) (*scan.Table, error) {
	if t.DeltaPath == "" {
		table, err := iceberg.Open(ctx, location, iceberg.Choice{}, iceberg.Travel{})
		if err != nil {
			return nil, err
		}
		return table.Scan(), nil
	}
	q, err := t.newQuery()
	if err != nil {
		return nil, err
	}
	defer q.Close()
	return delta.Open(ctx, q, location)
}

// current returns the snapshot that a request is to be answered from.
func (t *tableRoute) current(ctx context.Context, call *request) (*snapshot, error) {
	var since time.Time
	if strings.EqualFold(call.query.Get("exact"), "true") {
		since = call.arrived
	}
	return t.snapshot(ctx, call.variables, since)
}

func (t *tableRoute) lookUp(ctx context.Context, call *request) (*reply, error) {
	s, err := t.current(ctx, call)
	for err == nil {
		if want := call.query.Get("version"); want != "" && want != strconv.FormatInt(s.Version, 10) {
			return nil, refusal{http.StatusConflict, "The table has changed since that page; start from the first again"}
		}
		found, failure := t.search(t.attach(ctx), s, call)
		if _, refused := errors.AsType[refusal](failure); failure == nil || refused {
			return found, failure
		}
		// The file may have been vacuumed, and then a newer version has its rows.
		failed := s.Version
		if s, err = t.snapshot(ctx, call.variables, time.Now()); err == nil && s.Version == failed {
			err = failure
		}
	}
	return nil, err
}
