package storage

import (
	"context"
	"sync"
	"time"
)

// lease keeps vended credentials fresh, on whichever node uses them.
type lease struct {
	access *Access

	mu      sync.Mutex
	current Credentials
	due     time.Time
}

const (
	renewalMargin = time.Minute
	// renewalPeriod is for credentials whose end is not told. It is below the shortest that AWS grants.
	renewalPeriod = 10 * time.Minute
	// renewalPause spares a catalog that fails, or that has nothing newer yet.
	renewalPause = 5 * time.Second
)

func (a *Access) newLease(c Credentials) *lease {
	return &lease{access: a, current: c, due: renewalTime(c)}
}

func renewalTime(c Credentials) time.Time {
	if c.Expires == 0 {
		return time.Now().Add(renewalPeriod)
	}
	return time.UnixMilli(c.Expires).Add(-renewalMargin)
}

// credentials returns those to sign a request with now.
func (l *lease) credentials(ctx context.Context) (Credentials, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.current.Vendor == "" || l.access.Renew == nil || time.Now().Before(l.due) {
		return l.current, nil
	}
	renewed, err := l.access.Renew(l.access.Attach(ctx), l.current.Vendor)
	if err == nil {
		l.current = renewed
	} else if l.current.Expires != 0 && l.current.Expires < time.Now().UnixMilli() {
		return Credentials{}, err
	}
	if l.due = renewalTime(l.current); time.Until(l.due) < renewalPause {
		l.due = time.Now().Add(renewalPause)
	}
	return l.current, nil
}
