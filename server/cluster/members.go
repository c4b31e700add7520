package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"time"

	"floegate/exec/fault"
	"floegate/protocol/peer"
)

const (
	resolveEvery = 3 * time.Second
	checkEvery   = time.Second
	// A member that does not answer a health check in this time is lost, and so are its running attempts.
	checkTimeout = 4 * time.Second
	// A query gives a member that is not up this long to prove otherwise, so that one just started is used at once.
	recheckTimeout = time.Second
)

// State is a member's health.
type State string

// The states. Only a member that is up is given work.
const (
	Up           State = "up"
	Draining     State = "draining"
	Down         State = "down"
	Incompatible State = "incompatible"
)

// Member describes one address of a cluster.
type Member struct {
	Cluster, Address string
	// Name is the node's own, once it has answered.
	Name    string
	IsLocal bool
	State   State
	// Problem says why the member is down or incompatible.
	Problem string
}

type member struct {
	node    *Node
	address string
	// service is the name that resolved to the address among others, if one did. Its certificate must have that name.
	service string
	forget  context.CancelFunc

	mu       sync.Mutex
	client   *peer.Client
	status   peer.Status
	problem  error
	timedOut bool
}

func (n *Node) keepResolving() {
	for sleep(n.ctx, resolveEvery) {
		n.resolve()
	}
}

// sleep reports false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// expand resolves host names, and notes in services those that stand for several addresses. One that does not exist
// stays as it is, to be shown as down. While DNS itself fails, a name keeps the addresses that it had.
func (n *Node) expand(entries []string, services map[string]string) (addresses []string) {
	ctx, cancel := context.WithTimeout(n.ctx, resolveEvery)
	defer cancel()
	for _, entry := range entries {
		host, port, _ := net.SplitHostPort(entry)
		ips, err := n.config.lookupHost(ctx, host)
		if failure, failed := errors.AsType[*net.DNSError](err); failed && !failure.IsNotFound {
			ips = n.hosts[host]
		}
		if n.hosts[host] = ips; len(ips) <= 1 {
			addresses = append(addresses, entry)
			continue
		}
		for _, ip := range slices.Sorted(slices.Values(ips)) {
			addresses = append(addresses, net.JoinHostPort(ip, port))
			services[net.JoinHostPort(ip, port)] = host
		}
	}
	return addresses
}

func (n *Node) resolve() {
	resolved, services := map[string][]string{}, map[string]string{}
	for name, entries := range n.config.Clusters {
		resolved[name] = n.expand(entries, services)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	gone := maps.Clone(n.members)
	for name, addresses := range resolved {
		n.clusters[name] = nil
		for _, address := range addresses {
			if delete(gone, address); n.members[address] == nil {
				n.members[address] = n.watch(address, services[address])
			}
			n.clusters[name] = append(n.clusters[name], n.members[address])
		}
	}
	for address, m := range gone {
		// A node leaves DNS as it begins to drain, so its link stays until it stops answering.
		if state, _ := m.state(); state == Down {
			m.forget()
			delete(n.members, address)
		}
	}
}

func (n *Node) watch(address, service string) *member {
	ctx, forget := context.WithCancel(n.ctx)
	m := &member{node: n, address: address, service: service, forget: forget, problem: errors.New("not checked yet")}
	n.running.Go(func() {
		for m.check(ctx, checkTimeout); sleep(ctx, checkEvery); {
			m.check(ctx, checkTimeout)
		}
		m.lose(m.link(), context.Canceled)
	})
	return m
}

// link returns the member's client, or nil if its address is malformed.
func (m *member) link() *peer.Client {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.client == nil {
		security := m.node.config.TLS.Clone()
		security.ServerName = cmp.Or(security.ServerName, m.service)
		var err error
		if m.client, err = peer.NewClient(m.address, security); err != nil {
			m.problem = err
		}
	}
	return m.client
}

// begin gives up a link that refuses a task. It would go on refusing until the next check, even if the node were back,
// and an exchange can use up all its rounds in that time.
func (m *member) begin(ctx context.Context, first peer.Message) (*peer.Task, error) {
	client := m.link()
	if client == nil {
		return nil, peer.ErrLink
	}
	task, err := client.Begin(ctx, first)
	if errors.Is(err, peer.ErrLink) && ctx.Err() == nil {
		m.lose(client, err)
	}
	return task, err
}

// memberAt returns the member at an address that another node has named, and watches it until it is down.
func (n *Node) memberAt(address string) *member {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.members[address] == nil {
		n.members[address] = n.watch(address, "")
	}
	return n.members[address]
}

func (m *member) check(ctx context.Context, timeout time.Duration) {
	client := m.link()
	if client == nil {
		return
	}
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	status, err := client.Status(limited)
	m.mu.Lock()
	if m.timedOut = limited.Err() != nil && ctx.Err() == nil; err == nil {
		if status.Version != peer.Version && status.Instance != m.status.Instance {
			m.node.config.Logger.Warn("a node of another version is left out", "address", m.address, "version", status.Version)
		}
		m.status, m.problem = status, nil
	}
	m.mu.Unlock()
	if err != nil && (timeout == checkTimeout || limited.Err() == nil) {
		m.lose(client, err)
	}
}

// lose closes a link, which fails the attempts on it. The next check starts a new one, with no back-off to wait out.
func (m *member) lose(client *peer.Client, problem error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if client == nil || client != m.client {
		return
	}
	if m.problem == nil && m.node.ctx.Err() == nil {
		m.node.config.Logger.Warn("a node is down", "address", m.address, "error", problem)
	}
	client.Close()
	m.client, m.problem = nil, problem
}

// noteDraining keeps the rounds before the next health check from going to a member that takes nothing.
func (m *member) noteDraining() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.status.Draining = true
}

func (m *member) state() (State, Member) {
	m.mu.Lock()
	defer m.mu.Unlock()
	described := Member{Address: m.address, Name: m.status.Node.Name, IsLocal: m.status.Instance == m.node.instance, State: Up}
	draining := m.status.Draining
	if described.IsLocal {
		draining = m.node.draining.Load()
	}
	switch {
	case m.problem != nil && !described.IsLocal:
		described.State, described.Problem = Down, m.problem.Error()
	case m.status.Version != peer.Version:
		described.State = Incompatible
		described.Problem = fmt.Sprintf("it speaks peer protocol %d, and this node %d", m.status.Version, peer.Version)
	case draining:
		described.State = Draining
	}
	return described.State, described
}

// refreshed returns a cluster's members, after checking again those that may have come up.
func (n *Node) refreshed(ctx context.Context, cluster string) ([]*member, bool) {
	n.mu.Lock()
	members, known := n.clusters[cluster]
	n.mu.Unlock()
	var checks sync.WaitGroup
	for _, m := range members {
		m.mu.Lock()
		doubtful := (m.problem != nil || m.status.Draining) && !m.timedOut
		m.mu.Unlock()
		if doubtful {
			checks.Go(func() { m.check(ctx, recheckTimeout) })
		}
	}
	checks.Wait()
	return members, known
}

// Members lists the members of every cluster.
func (n *Node) Members() (all []Member) {
	if n == nil {
		return nil
	}
	for _, cluster := range slices.Sorted(maps.Keys(n.config.Clusters)) {
		members, _ := n.refreshed(n.ctx, cluster)
		for _, m := range members {
			_, described := m.state()
			described.Cluster = cluster
			all = append(all, described)
		}
	}
	return all
}

// Check fails unless the node, which may be nil, knows a cluster.
func (n *Node) Check(cluster string) error {
	var known map[string][]string
	if n != nil {
		known = n.config.Clusters
	}
	if _, found := known[cluster]; !found {
		return fault.ClusterDoesntExist.Errorf("requested cluster '%s' not found%s", cluster, fault.Suggest(cluster, maps.Keys(known)))
	}
	return nil
}

// worker is a member that was up when a round began.
type worker struct {
	*member
	peer.Status
	isLocal bool
}

func (w worker) String() string { return fmt.Sprintf("node %s (%s)", w.Node.Name, w.address) }

// workers returns at most limit live members, if that is positive, with this node first. If none is left, a draining initiator
// still serves.
func (n *Node) workers(ctx context.Context, cluster string, limit int, lost map[string]bool) (live []worker, _ error) {
	members, _ := n.refreshed(ctx, cluster)
	var self []worker
	var problems []error
	for _, m := range members {
		state, described := m.state()
		m.mu.Lock()
		w := worker{m, m.status, described.IsLocal}
		m.mu.Unlock()
		switch {
		case slices.ContainsFunc(live, func(other worker) bool { return other.Instance == w.Instance }):
		case state == Up && !lost[w.Instance]:
			live = append(live, w)
		case w.isLocal:
			self = []worker{w}
		default:
			problems = append(problems, fmt.Errorf("%s is %s %s", w, state, described.Problem))
		}
	}
	if limit > 0 && limit < len(live) {
		rand.Shuffle(len(live), func(i, j int) { live[i], live[j] = live[j], live[i] })
		live = live[:limit]
	}
	if local := slices.IndexFunc(live, func(w worker) bool { return w.isLocal }); local > 0 {
		live[0], live[local] = live[local], live[0]
	}
	if live == nil {
		live = self
	}
	if live == nil {
		return nil, fault.AllConnectionTriesFailed.Errorf("no node of cluster '%s' can take work: %w", cluster, errors.Join(problems...))
	}
	return live, nil
}
