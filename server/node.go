// Package server puts the parts of a node together and runs them, as a server or for one script.
package server

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"slices"
	"time"

	"floegate/exec/memory"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/exec/types"
	"floegate/server/activity"
	"floegate/server/auth"
	"floegate/server/catalog"
	"floegate/server/cluster"
	"floegate/server/config"
	"floegate/server/definitions"
	"floegate/server/maintenance"
	"floegate/server/session"
	"floegate/server/system"
	"floegate/tablefuncs"
	"floegate/tablefuncs/export"
	"floegate/tablefuncs/generated"
	"floegate/tablefuncs/storage"
)

// node is all that runs queries, without any port.
type node struct {
	*session.Service
	environment *tablefuncs.Environment
	log         *slog.Logger
}

// newNode takes the policy and the caches from options, and the rest from the configuration.
func newNode(c *config.Config, options tablefuncs.Options, log *slog.Logger) (*node, error) {
	if _, err := types.LoadZone(c.Timezone); err != nil {
		return nil, err
	}
	users, err := auth.NewUsers(c)
	if err != nil {
		return nil, err
	}
	options.SchemeMappers = c.SchemeMappers
	options.AllowedHosts, options.Collections, options.Hidden = c.AllowedHosts, collections(c), c.StateDir
	environment, err := tablefuncs.NewEnvironment(options)
	if err != nil {
		return nil, err
	}
	options.FilesRoot, options.AnyFile = "", false
	withoutFiles, err := storage.NewAccess(options.Policy)
	if err != nil {
		return nil, err
	}
	host, _ := os.Hostname()
	n := &node{environment: environment, log: log, Service: &session.Service{
		Node:     query.Node{Name: cmp.Or(c.NodeName, host), Host: host, Started: time.Now()},
		Zone:     c.Timezone,
		Memory:   memory.NewAccount("server", nil, budgetOf(c).queries),
		Users:    users,
		Catalog:  new(catalog.Catalog),
		Activity: activity.NewTracker(c.MaxConcurrentQueries, log),
		Attach: func(ctx context.Context, user *auth.User) context.Context {
			if ctx = environment.Attach(ctx); !user.Grants.LocalFiles {
				return withoutFiles.Attach(ctx)
			}
			return ctx
		},
	}}
	environment.Caches.Data.YieldTo(n.Memory)
	described := &system.Node{
		Activity: n.Activity, Metrics: n.metrics, Members: n.members, Describe: n.Describe,
		Tables: map[string]source.Table{"numbers": generated.Numbers, "numbers_mt": generated.Numbers, "one": generated.One},
	}
	n.Catalog.Builtin = described.Databases
	n.Catalog.AddFunctions(slices.Concat(generated.Functions, tablefuncs.Functions(), export.Functions(),
		maintenance.Functions(func() *cluster.Node { return n.Cluster }))...)
	defined, err := definitions.New(definitions.Options{
		StateDir: c.StateDir, Secret: c.ClusterSecret, Statements: c.Definitions, Collections: options.Collections,
		Environment: environment, Functions: n.Catalog.Functions(), Cluster: func() *cluster.Node { return n.Cluster },
	})
	n.Catalog.Definitions, n.Catalog.Collections = defined, defined.CollectionNames
	return n, err
}

func collections(c *config.Config) map[string]tablefuncs.Collection {
	all := map[string]tablefuncs.Collection{}
	for name, collection := range c.NamedCollections {
		all[name] = tablefuncs.Collection{}
		for key, value := range collection {
			all[name][key] = tablefuncs.CollectionValue(value)
		}
	}
	return all
}

func (n *node) members() []cluster.Member {
	if n.Cluster == nil {
		return nil
	}
	return n.Cluster.Members()
}

func (n *node) metrics() []activity.Metric {
	return append(n.Activity.Metrics(),
		activity.Metric{Name: "MemoryTracking", Series: "query_memory_bytes", Doc: "Memory that queries hold.", Value: float64(n.Memory.Used())},
		activity.Metric{Name: "MemoryRuntime", Series: "runtime_memory_bytes", Doc: "Memory that the process holds.", Value: runtimeMemory()},
		activity.Metric{Name: "Uptime", Series: "uptime_seconds", Doc: "Time since the node started.", Value: time.Since(n.Node.Started).Seconds()},
	)
}
