package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"floegate/exec/fault"
	"floegate/protocol/peer"
	"floegate/server/cluster"
	"floegate/server/config"
	"floegate/server/console"
	"floegate/server/httpapi"
	"floegate/server/routes"
	"floegate/server/tcpapi"
	"floegate/tablefuncs"
	"floegate/tablefuncs/storage"
)

// Server is a node with its ports open.
type Server struct {
	// TCPAddress and HTTPAddress tell the ports, which the system chose if the configuration said 0.
	TCPAddress, HTTPAddress string

	*node
	patience time.Duration
	tcp      net.Listener
	http     *http.Server
	stopping atomic.Bool
	abort    context.CancelCauseFunc
	serving  sync.WaitGroup
}

// defaultStateDir is made by the first CREATE.
const defaultStateDir = "floegate-state"

// Start opens a node's ports. It must be stopped.
func Start(c *config.Config, log *slog.Logger) (*Server, error) {
	shares := budgetOf(c)
	c.StateDir = cmp.Or(c.StateDir, defaultStateDir)
	n, err := newNode(c, tablefuncs.Options{
		Policy:         storage.Policy{FilesRoot: c.FilesRoot, AmbientCredentials: c.AmbientCredentials},
		DataCacheBytes: shares.dataCache, MetadataCacheBytes: shares.metadataCache,
	}, log)
	if err != nil {
		return nil, err
	}
	tcp, web, err := n.listen(c)
	if err != nil {
		return nil, err
	}
	s := &Server{
		TCPAddress: tcp.Addr().String(), HTTPAddress: web.Addr().String(), node: n, tcp: tcp,
		patience: time.Duration(c.ShutdownSeconds * float64(time.Second)),
	}
	ctx, abort := context.WithCancelCause(context.Background())
	s.abort = abort
	api := &httpapi.API{
		Service: n.Service, Origins: c.AllowedOrigins, Metrics: n.metrics, Console: console.Handler(),
		Ready: func() bool { return !s.stopping.Load() },
	}
	if len(c.Clusters) > 0 {
		err = n.join(ctx, c)
	}
	if err == nil && len(c.App.Resources) > 0 {
		api.Fallback, err = routes.New(ctx, c.App, routes.Options{
			Service: n.Service, Loopback: web.Addr().(*net.TCPAddr).IP.IsLoopback(), IsOwnHost: httpapi.IsLoopbackHost, Log: log,
			Policy: storage.Policy{FilesRoot: c.FilesRoot, AllowedHosts: c.AllowedHosts, AmbientCredentials: c.AmbientCredentials},
		})
	}
	if err != nil {
		if abort(err); n.Cluster != nil {
			n.Cluster.Close()
		}
		return nil, errors.Join(err, tcp.Close(), web.Close())
	}
	s.http = api.NewServer(log)
	s.http.BaseContext = func(net.Listener) context.Context { return ctx }
	s.serving.Go(func() { tcpapi.Serve(ctx, tcp, n.Service, log) })
	s.serving.Go(func() { _ = s.http.Serve(web) })
	log.Info("ready", "node", n.Node.Name, "tcp", s.TCPAddress, "http", s.HTTPAddress)
	return s, nil
}

func (n *node) join(ctx context.Context, c *config.Config) (err error) {
	member := cluster.Config{
		Node: n.Node, Listen: net.JoinHostPort(c.Listen, strconv.Itoa(c.PeerPort)), Secret: c.ClusterSecret,
		Clusters: c.Clusters, Memory: n.Memory, Logger: n.log,
	}
	if c.PeerTLS != (config.PeerTLS{}) {
		certificate, err := tls.LoadX509KeyPair(c.PeerTLS.CertFile, c.PeerTLS.KeyFile)
		if err != nil {
			return fmt.Errorf("peer_tls: %w", err)
		}
		authorities := x509.NewCertPool()
		if content, err := os.ReadFile(c.PeerTLS.CAFile); !authorities.AppendCertsFromPEM(content) {
			return errors.Join(errors.New("peer_tls: ca_file holds no certificate"), err)
		}
		member.TLS = peer.MutualTLS(certificate, authorities)
	}
	n.Cluster, err = cluster.Start(n.environment.Attach(ctx), member)
	return err
}

func (n *node) listen(c *config.Config) (tcp, web net.Listener, err error) {
	host, err := net.ResolveIPAddr("ip", c.Listen)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot listen on %q, which must be an address without a port: %w", c.Listen, err)
	}
	if len(c.App.Resources) > 0 && len(c.Users) == 0 && !host.IP.IsLoopback() {
		clear(n.Users) // a file with only routes opens no SQL to the network
	}
	if open := n.Users.WithoutPassword(); len(open) > 0 && !host.IP.IsLoopback() {
		return nil, nil, fmt.Errorf("refusing to listen on %q while user %s has no password: "+
			"give each user one in the configuration (floegate hash-password makes the hash)", c.Listen, strings.Join(open, ", "))
	}
	secure := func(plain net.Listener) net.Listener { return plain }
	if c.TLS != (config.TLS{}) {
		certificate, err := tls.LoadX509KeyPair(c.TLS.CertFile, c.TLS.KeyFile)
		if err != nil {
			return nil, nil, fmt.Errorf("tls: %w", err)
		}
		secure = func(plain net.Listener) net.Listener {
			return tls.NewListener(plain, &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12})
		}
	}
	if tcp, err = net.Listen("tcp", net.JoinHostPort(host.String(), strconv.Itoa(c.TCPPort))); err != nil {
		return nil, nil, fmt.Errorf("the native port (--tcp-port): %w", err)
	}
	if web, err = net.Listen("tcp", net.JoinHostPort(host.String(), strconv.Itoa(c.HTTPPort))); err != nil {
		return nil, nil, errors.Join(fmt.Errorf("the HTTP port (--http-port): %w", err), tcp.Close())
	}
	return secure(tcp), secure(web), nil
}

// Stop turns new work away, gives running queries time to finish, and cancels those that do not.
func (s *Server) Stop() {
	const poll, lastWords = 10 * time.Millisecond, 3 * time.Second
	if s.stopping.Swap(true) {
		return
	}
	s.log.Info("stopping", "running_queries", len(s.Activity.Running()))
	if _ = s.tcp.Close(); s.Cluster != nil {
		s.Cluster.SetDraining(true)
	}
	s.Activity.Close()
	patient, done := context.WithTimeout(context.Background(), s.patience)
	defer done()
	for len(s.Activity.Running()) > 0 && patient.Err() == nil {
		time.Sleep(poll)
	}
	if s.Cluster != nil {
		s.Cluster.Drain(patient)
		s.Cluster.Close()
	}
	s.abort(fault.Aborted.Errorf("the server is stopping"))
	ctx, cancel := context.WithTimeout(context.Background(), lastWords)
	defer cancel()
	if s.http.Shutdown(ctx) != nil {
		_ = s.http.Close()
	}
	s.serving.Wait()
	s.log.Info("stopped")
}
