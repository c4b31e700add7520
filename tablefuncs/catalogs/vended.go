package catalogs

import (
	"context"
	"encoding/json"
	"strconv"

	"floegate/tablefuncs/storage"
)

// Access is what a REST catalog says of a table's storage, credentials included.
type Access struct {
	Config map[string]string
	vendor vendor
}

// vendor is all that a node needs to ask for a table's credentials again. It is as secret as they are.
type vendor struct {
	Options
	Namespace, Table string
}

// lend marks credentials from the configuration as renewable. The named entry tells when they end.
func (a Access) lend(c storage.Credentials, expiry string) storage.Credentials {
	if c.Token != "" {
		spelled, _ := json.Marshal(a.vendor) // of strings alone
		c.Vendor = string(spelled)
		c.Expires, _ = strconv.ParseInt(a.Config[expiry], 10, 64)
	}
	return c
}

// Renew implements storage.Policy.Renew.
func Renew(ctx context.Context, spelled string) (storage.Credentials, error) {
	var v vendor
	if err := json.Unmarshal([]byte(spelled), &v); err != nil {
		return storage.Credentials{}, err
	}
	catalog, err := New(v.Options)
	if err != nil {
		return storage.Credentials{}, err
	}
	table, err := catalog.Table(ctx, v.Namespace, v.Table)
	if err != nil {
		return storage.Credentials{}, failure("cannot renew the credentials of %s.%s: %w", v.Namespace, v.Table, err)
	}
	location, err := v.Locate(table.MetadataFile(), table.Access)
	return location.Credentials, err
}
