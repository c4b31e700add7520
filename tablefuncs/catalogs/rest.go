package catalogs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"floegate/exec/fault"
)

// rest speaks the few calls of Iceberg's REST API that reading needs.
type rest struct {
	Options
	root string

	mu      sync.Mutex
	config  map[string]string // nil until it has been fetched
	token   string
	expires time.Time
}

// The levels of a namespace are joined by this character in a path, and by dots in SQL.
const levelSeparator = "\x1f"

func newREST(o Options) (Catalog, error) {
	if site, err := url.Parse(o.Endpoint); err != nil || site.Scheme != "http" && site.Scheme != "https" {
		return nil, fault.BadArguments.Errorf("the address of a REST catalog must start with http:// or https://")
	}
	if header := o.Settings["auth_header"]; header != "" && !strings.Contains(header, ":") {
		return nil, fault.BadArguments.Errorf("auth_header must have the form 'Name: value'")
	}
	return &rest{Options: o, root: strings.TrimSuffix(strings.TrimSuffix(o.Endpoint, "/"), "/v1") + "/v1"}, nil
}

// bearer returns an OAuth2 token, which it renews if it is about to expire or is the one just rejected.
func (c *rest) bearer(ctx context.Context, rejected string) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.token != rejected && time.Now().Before(c.expires) {
		return c.token, nil
	}
	id, secret, hasID := strings.Cut(c.Settings["catalog_credential"], ":")
	if !hasID {
		id, secret = "", id
	}
	form := url.Values{
		"grant_type": {"client_credentials"}, "client_id": {id}, "client_secret": {secret},
		"scope": {cmp.Or(c.Settings["auth_scope"], "PRINCIPAL_ROLE:ALL")},
	}
	type grant struct {
		Token   string  `json:"access_token"`
		Seconds float64 `json:"expires_in"`
	}
	granted, err := exchange[grant](ctx, func() (*http.Request, error) {
		address := cmp.Or(c.Settings["oauth_server_uri"], c.root+"/oauth/tokens")
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(form.Encode()))
		if err == nil {
			request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		}
		return request, err
	})
	if refused, ok := errors.AsType[*refusal](err); ok { // whose text may repeat the secret
		return "", failure("the catalog's OAuth server answered %d", refused.status)
	}
	c.token, c.expires = granted.Token, time.Now().Add(time.Duration(0.9*cmp.Or(granted.Seconds, 3600))*time.Second)
	return c.token, err
}

func statusOf(err error) int {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused.status
	}
	return 0
}

func get[Reply any](ctx context.Context, c *rest, path string, query url.Values) (reply Reply, err error) {
	var token string
	build := func() (*http.Request, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.root+path+"?"+query.Encode(), http.NoBody)
		if err != nil {
			return nil, err
		}
		if name, value, given := strings.Cut(c.Settings["auth_header"], ":"); given {
			request.Header.Set(strings.TrimSpace(name), strings.TrimSpace(value))
		}
		if c.vends() {
			request.Header.Set("X-Iceberg-Access-Delegation", "vended-credentials")
		}
		if token != "" {
			request.Header.Set("Authorization", "Bearer "+token)
		}
		return request, nil
	}
	for range 2 {
		if c.Settings["catalog_credential"] != "" {
			if token, err = c.bearer(ctx, token); err != nil {
				break
			}
		}
		const tokenExpired = 419
		if reply, err = exchange[Reply](ctx, build); token == "" || statusOf(err) != http.StatusUnauthorized && statusOf(err) != tokenExpired {
			break
		}
	}
	return reply, err
}

func (c *rest) vends() bool {
	return !slices.Contains([]string{"0", "false"}, c.Settings["vended_credentials"])
}

// configuration returns the catalog's own settings, which include the prefix of its paths.
func (c *rest) configuration(ctx context.Context) (config map[string]string, namespaces string, _ error) {
	c.mu.Lock()
	config = c.config
	c.mu.Unlock()
	if config == nil {
		query := url.Values{}
		if warehouse := c.Settings["warehouse"]; warehouse != "" {
			query.Set("warehouse", warehouse)
		}
		reply, err := get[struct{ Defaults, Overrides map[string]string }](ctx, c, "/config", query)
		if err != nil {
			return nil, "", err
		}
		config = merged(reply.Defaults, reply.Overrides)
		c.mu.Lock()
		c.config = config
		c.mu.Unlock()
	}
	return config, strings.TrimSuffix("/"+config["prefix"], "/") + "/namespaces", nil
}

func merged(layers ...map[string]string) map[string]string {
	all := map[string]string{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	return all
}

type listing struct {
	Namespaces  [][]string
	Identifiers []struct{ Name string }
	Next        string `json:"next-page-token"`
}

// list gathers every page of a listing below /namespaces.
func (c *rest) list(ctx context.Context, path string, query url.Values) (all listing, _ error) {
	_, namespaces, err := c.configuration(ctx)
	for more := err == nil; more; {
		var page listing
		page, err = get[listing](ctx, c, namespaces+path, query)
		all.Namespaces, all.Identifiers = append(all.Namespaces, page.Namespaces...), append(all.Identifiers, page.Identifiers...)
		more = err == nil && page.Next != "" && page.Next != query.Get("pageToken")
		query.Set("pageToken", page.Next)
	}
	return all, err
}

func (c *rest) Namespaces(ctx context.Context) (names []string, _ error) {
	for parents := [][]string{nil}; len(parents) > 0; parents = parents[1:] {
		query := url.Values{}
		if parents[0] != nil {
			query.Set("parent", strings.Join(parents[0], levelSeparator))
		}
		children, err := c.list(ctx, "", query)
		if err != nil && (parents[0] == nil || statusOf(err)/100 != 4) { // some catalogs have only one level
			return nil, err
		}
		for _, child := range children.Namespaces {
			if name := strings.Join(child, "."); len(child) > len(parents[0]) && !slices.Contains(names, name) {
				names, parents = append(names, name), append(parents, child)
			}
		}
	}
	return names, nil
}

func tablesPath(namespace string) string {
	return "/" + url.PathEscape(strings.ReplaceAll(namespace, ".", levelSeparator)) + "/tables"
}

func (c *rest) Tables(ctx context.Context, namespace string) (names []string, _ error) {
	tables, err := c.list(ctx, tablesPath(namespace), url.Values{})
	for _, table := range tables.Identifiers {
		names = append(names, table.Name)
	}
	return names, err
}

type loadedTable struct {
	MetadataFile string `json:"metadata-location"`
	Metadata     struct{ Location string }
	Config       map[string]string
	Credentials  []struct {
		Prefix string
		Config map[string]string
	} `json:"storage-credentials"`
}

func (c *rest) Table(ctx context.Context, namespace, name string) (*Table, error) {
	config, namespaces, err := c.configuration(ctx)
	if err != nil {
		return nil, err
	}
	loaded, err := get[loadedTable](ctx, c, namespaces+tablesPath(namespace)+"/"+url.PathEscape(name), nil)
	if statusOf(err) == http.StatusNotFound {
		return nil, fmt.Errorf("%s.%s: %w", namespace, name, ErrNoTable)
	}
	if err != nil {
		return nil, err
	}
	var longest string
	var credentials map[string]string
	for _, offer := range loaded.Credentials {
		if strings.HasPrefix(loaded.MetadataFile, offer.Prefix) && len(offer.Prefix) >= len(longest) {
			longest, credentials = offer.Prefix, offer.Config
		}
	}
	table := &Table{DatabaseName: namespace, Name: name, Parameters: map[string]string{"metadata_location": loaded.MetadataFile}}
	if table.StorageDescriptor.Location = loaded.Metadata.Location; c.vends() {
		table.Access = Access{merged(config, loaded.Config, credentials), vendor{c.Options, namespace, name}}
	}
	return table, nil
}

func (*rest) Partitions(context.Context, *Table) ([]Partition, error) { return nil, nil }
