package httpapi

import (
	"net/url"
	"strconv"
	"sync"
	"time"

	"floegate/exec/fault"
	"floegate/server/auth"
	"floegate/server/session"
)

const (
	defaultSessionSeconds = 60
	maxSessionSeconds     = 3600
	maxSessions           = 100_000
	maxSessionID          = 1000
)

type sessionKey struct{ user, id string }

type namedSession struct {
	*session.Session
	// expiry is nil while a request uses the session.
	expiry *time.Timer
}

// sessions keeps those that requests name with session_id.
type sessions struct {
	mu  sync.Mutex
	all map[sessionKey]*namedSession
}

// acquire returns a request's session, which is its alone until release is called.
func (s *sessions) acquire(service *session.Service, user *auth.User, parameters url.Values) (_ *session.Session, release func(), err error) {
	key, seconds := sessionKey{user.Name, parameters.Get("session_id")}, defaultSessionSeconds
	if key.id == "" {
		return service.NewSession(user), func() {}, nil
	}
	if parameters.Has("session_timeout") {
		if seconds, err = strconv.Atoi(parameters.Get("session_timeout")); err != nil || seconds < 0 || seconds > maxSessionSeconds {
			return nil, nil, fault.InvalidSessionTimeout.Errorf("session_timeout must be from 0 to %d seconds", maxSessionSeconds)
		}
	}
	if isOn(parameters.Get("close_session")) {
		seconds = 0
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	named := s.all[key]
	switch {
	case named != nil && named.expiry == nil:
		return nil, nil, fault.SessionIsLocked.Errorf("session %s is locked by a concurrent client", key.id)
	case named != nil:
		named.expiry.Stop()
		named = &namedSession{Session: named.Session} // so that a timer which has fired already finds another entry
	case isOn(parameters.Get("session_check")):
		return nil, nil, fault.SessionNotFound.Errorf("session %.100s not found", key.id)
	case len(s.all) >= maxSessions || len(key.id) > maxSessionID:
		return nil, nil, fault.BadArguments.Errorf("a node keeps at most %d sessions, with ids of up to %d bytes", maxSessions, maxSessionID)
	default:
		named = &namedSession{Session: service.NewSession(user)}
	}
	if s.all == nil {
		s.all = map[sessionKey]*namedSession{}
	}
	s.all[key] = named
	return named.Session, func() { s.release(key, named, time.Duration(seconds)*time.Second) }, nil
}

func (s *sessions) release(key sessionKey, named *namedSession, lifetime time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if lifetime == 0 {
		delete(s.all, key)
		return
	}
	named.expiry = time.AfterFunc(lifetime, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.all[key] == named {
			delete(s.all, key)
		}
	})
}
