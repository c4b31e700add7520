// Package cluster runs a query's fragments on the nodes of a cluster, and this node's part of other nodes' queries.
//
// The initiator starts an attempt at a fragment on each live member. Attempts pull splits from a scheduler. Rows that
// belong to one split are delivered as they come, and counted so that a retry can skip them. Rows that mix splits, such
// as partial aggregates, are held back until their attempt has finished. The splits of a lost attempt run again in a
// further round on the survivors. A fragment that writes, sorts all its rows or exchanges them stands or falls as a
// whole, and starts again.
package cluster

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"

	"floegate/exec/memory"
	"floegate/exec/query"
	"floegate/protocol/peer"
)

// Config describes a node and the clusters that it knows.
type Config struct {
	Node query.Node
	// Listen is the address of the peer port.
	Listen string
	// Secret authenticates and encrypts the links, unless TLS is set.
	Secret string
	TLS    *tls.Config
	// Clusters lists each cluster's peer addresses. A host name stands for all the addresses that it resolves to.
	Clusters map[string][]string
	// Memory is charged for the fragments that this node runs for others.
	Memory *memory.Account
	Logger *slog.Logger

	lookupHost func(ctx context.Context, host string) ([]string, error)
}

// Node is this process as a member of its clusters.
type Node struct {
	config   Config
	instance string
	// ctx carries the node's environment, and ends when it closes.
	ctx  context.Context
	stop context.CancelFunc
	// leaving ends when the node is to serve no further task.
	leaving  context.Context
	leave    context.CancelFunc
	server   *grpc.Server
	draining atomic.Bool
	// fragments counts those that run here for other nodes.
	fragments atomic.Int64
	running   sync.WaitGroup
	readers   readers
	// hosts has the addresses that each name last resolved to.
	hosts map[string][]string

	mu       sync.Mutex
	clusters map[string][]*member
	members  map[string]*member // by address
	inboxes  map[string]*inbox
}

// Start opens the peer port and begins to watch the other members. Fragments run with ctx's values.
func Start(ctx context.Context, config Config) (_ *Node, err error) {
	if config.TLS == nil {
		if config.TLS, err = peer.TLSFromSecret(config.Secret); err != nil {
			return nil, err
		}
	}
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	if config.lookupHost == nil {
		config.lookupHost = net.DefaultResolver.LookupHost
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", config.Listen)
	if err != nil {
		return nil, fmt.Errorf("peer port: %w", err)
	}
	n := &Node{config: config, instance: rand.Text(), hosts: map[string][]string{}, clusters: map[string][]*member{}, members: map[string]*member{}, inboxes: map[string]*inbox{}}
	n.ctx, n.stop = context.WithCancel(context.WithoutCancel(ctx))
	n.leaving, n.leave = context.WithCancel(n.ctx)
	n.server = peer.NewServer(config.TLS, n)
	n.running.Go(func() {
		if err := n.server.Serve(listener); err != nil && n.ctx.Err() == nil {
			config.Logger.Error("the peer port has closed", "error", err)
		}
	})
	n.resolve()
	n.running.Go(n.keepResolving)
	return n, nil
}

// Status implements peer.Handler.
func (n *Node) Status() peer.Status {
	return peer.Status{Version: peer.Version, Node: n.config.Node, Instance: n.instance, Draining: n.draining.Load()}
}

// SetDraining makes the node finish the splits that it has and take no more, or undoes that.
func (n *Node) SetDraining(draining bool) { n.draining.Store(draining) }

// Drain stops taking splits, and waits until the running fragments have finished or ctx ends.
func (n *Node) Drain(ctx context.Context) {
	// The port stays open meanwhile: they may need deliveries, and a failed health check would cut them off.
	const poll = 10 * time.Millisecond
	for n.SetDraining(true); n.fragments.Load() > 0 && sleep(ctx, poll); {
	}
	n.leave()
	defer context.AfterFunc(ctx, n.server.Stop)()
	n.server.GracefulStop()
}

// Close stops the node at once.
func (n *Node) Close() {
	n.stop()
	n.server.Stop()
	n.running.Wait()
}
