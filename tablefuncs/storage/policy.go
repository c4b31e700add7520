package storage

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"floegate/exec/fault"
)

// Policy says what a node's queries may reach. The zero value allows no local file and none of the node's credentials.
type Policy struct {
	// FilesRoot is the only folder that local paths may reach, and the start of relative ones.
	FilesRoot string
	// Hidden is a folder that stays out of reach even if it lies in the files root.
	Hidden string
	// AnyFile lifts that limit, for commands that run as their user.
	AnyFile bool
	// AllowedHosts, if not empty, lists the hosts that may be contacted, as host or host:port, with * as a wildcard.
	AllowedHosts []string
	// AmbientCredentials lets a query that gives no credentials use those of the process or the machine.
	AmbientCredentials bool
	// SchemeMappers give the address, with {bucket} in it, that a scheme such as s3 stands for.
	SchemeMappers map[string]string
	// Renew asks a catalog for fresh credentials. See Credentials.Vendor.
	Renew func(ctx context.Context, vendor string) (Credentials, error)
}

// MapScheme applies SchemeMappers to the address of an object.
func (p Policy) MapScheme(address string) string {
	scheme, rest, _ := strings.Cut(address, "://")
	to, isMapped := p.SchemeMappers[scheme]
	if !isMapped {
		return address
	}
	bucket, key, _ := strings.Cut(rest, "/")
	return Join(strings.ReplaceAll(to, "{bucket}", bucket), strings.ReplaceAll(key, "%", "%25"))
}

// Access opens stores under one policy, and keeps their connections.
type Access struct {
	Policy
	local  *localStore
	client *http.Client
	stores *lru.Cache[Location, Store]
}

const (
	keptStores      = 256
	keptConnections = 256
	dialTimeout     = 10 * time.Second
	// stallTimeout ends a connection on which nothing moves.
	stallTimeout = 45 * time.Second
)

// NewAccess fails if the files root cannot be opened.
func NewAccess(policy Policy) (_ *Access, err error) {
	a := &Access{Policy: policy, local: &localStore{anyFile: policy.AnyFile}}
	if policy.FilesRoot != "" && !policy.AnyFile {
		if a.local.folder, err = filepath.Abs(policy.FilesRoot); err != nil {
			return nil, err
		}
		if policy.Hidden != "" {
			a.local.hidden, _ = filepath.Rel(realPath(a.local.folder), realPath(policy.Hidden))
		}
		if a.local.root, err = openRootFolder(a.local.folder); err != nil {
			return nil, fault.BadArguments.Errorf("cannot open the files root: %w", err)
		}
	}
	a.client = &http.Client{Transport: guardedTransport{a, &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         dial,
		MaxIdleConnsPerHost: keptConnections,
		TLSHandshakeTimeout: dialTimeout,
		DisableCompression:  true,
	}}}
	a.stores, err = lru.New[Location, Store](keptStores)
	return a, err
}

// realPath resolves the links in as much of a path as exists.
func realPath(name string) string {
	name, _ = filepath.Abs(name)
	if resolved, err := filepath.EvalSymlinks(name); err == nil || filepath.Dir(name) == name {
		return resolved
	}
	return filepath.Join(realPath(filepath.Dir(name)), filepath.Base(name))
}

type accessKey struct{}

// Attach returns a context in which Open uses this access.
func (a *Access) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, accessKey{}, a)
}

var leastAccess = sync.OnceValue(func() *Access {
	a, _ := NewAccess(Policy{})
	return a
})

// AccessOf returns the context's access, or else that of the zero Policy.
func AccessOf(ctx context.Context) *Access {
	if a, ok := ctx.Value(accessKey{}).(*Access); ok {
		return a
	}
	return leastAccess()
}

// connectors holds the constructor of each kind of remote store.
var connectors = map[Kind]func(context.Context, *Access, Location) (Store, error){}

// Open returns the store that holds a location.
func Open(ctx context.Context, l Location) (Store, error) {
	a := AccessOf(ctx)
	if l.Kind == Local {
		return a.local, nil
	}
	l.Path = ""
	if store, found := a.stores.Get(l); found {
		return store, nil
	}
	connect := connectors[l.Kind]
	if connect == nil {
		return nil, fault.BadArguments.Errorf("unknown storage type '%s'", l.Kind)
	}
	store, err := connect(ctx, a, l)
	if err == nil {
		a.stores.Add(l, store)
	}
	return store, err
}

// Client returns an HTTP client that keeps to the policy, across redirects too.
func (a *Access) Client() *http.Client { return a.client }

// Dial opens a TCP connection within the policy.
func (a *Access) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	if err := a.CheckHost(address); err != nil {
		return nil, err
	}
	return dial(ctx, network, address)
}

// CheckHost fails if host or host:port may not be contacted.
func (p Policy) CheckHost(address string) error {
	address = strings.ToLower(address)
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		host = strings.Trim(address, "[]")
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		if err := checkAddress(ip); err != nil {
			return err
		}
	}
	for _, pattern := range p.AllowedHosts {
		for _, name := range []string{host, address} {
			if matches, _ := path.Match(strings.ToLower(pattern), name); matches || pattern == name {
				return nil
			}
		}
	}
	if len(p.AllowedHosts) > 0 {
		return fault.UnacceptableURL.Errorf("host %s is not among the allowed hosts", address)
	}
	return nil
}

// otherMetadataAddresses are where clouds serve a machine's credentials outside the link-local ranges.
var otherMetadataAddresses = []netip.Prefix{netip.MustParsePrefix("fd00:ec2::/32"), netip.MustParsePrefix("100.100.100.200/32")}

func checkAddress(ip netip.Addr) error {
	ip = ip.Unmap().WithZone("")
	refused := ip.IsLinkLocalUnicast() || ip.IsLinkLocalMulticast()
	for _, prefix := range otherMetadataAddresses {
		refused = refused || prefix.Contains(ip)
	}
	if refused {
		return fault.UnacceptableURL.Errorf("address %s is link-local, and queries may not contact it", ip)
	}
	return nil
}

// dial checks the address after name resolution, so that no name can lead to a refused one.
func dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: dialTimeout, Control: func(_, resolved string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(resolved)
		if err != nil {
			return err
		}
		return checkAddress(target.Addr())
	}}
	conn, err := dialer.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return watchedConn{conn}, nil
}

// watchedConn fails when neither direction has moved for stallTimeout.
type watchedConn struct{ net.Conn }

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallTimeout))
	return c.Conn.Read(p)
}

func (c watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallTimeout))
	return c.Conn.Write(p)
}

type guardedTransport struct {
	access *Access
	next   http.RoundTripper
}

func (t guardedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := t.access.CheckHost(request.URL.Host); err != nil {
		return nil, err
	}
	return t.next.RoundTrip(request)
}
