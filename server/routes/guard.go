package routes

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/MicahParks/keyfunc/v3"
	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/time/rate"

	"floegate/server/config"
)

// guard says who may call the routes.
type guard struct {
	config.Security
	node    Options
	enabled bool
	// prefix is the start of the paths that need credentials.
	prefix []string
	basic  [sha256.Size]byte
	parser *jwt.Parser
	keys   jwt.Keyfunc
}

// Shared secrets are left out, so that a public key can never pass for one.
var algorithms = []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"}

func basicDigest(user, password string) [sha256.Size]byte {
	return sha256.Sum256([]byte(user + "\x00" + password))
}

func newGuard(ctx context.Context, c config.Security, node Options) (*guard, error) {
	hasMethod := bool(c.Basic.Enabled || c.OAuth2.Enabled)
	g := &guard{Security: c, node: node, enabled: hasMethod, basic: basicDigest(string(c.Basic.Username), string(c.Basic.Password))}
	if c.Enabled != nil {
		g.enabled = bool(*c.Enabled)
	}
	prefix, isTree := strings.CutSuffix(cmp.Or(c.Filter.Pattern, "/**"), "/**")
	switch g.prefix = strings.FieldsFunc(prefix, func(c rune) bool { return c == '/' }); {
	case !g.enabled:
		return g, nil
	case !hasMethod:
		return nil, errors.New("enable basic or oauth2")
	case !isTree || strings.ContainsAny(prefix, "*?{"):
		return nil, errors.New("filter.pattern must be a plain path followed by /**")
	case bool(c.Basic.Enabled) && (c.Basic.Username == "" || c.Basic.Password == ""):
		return nil, errors.New("basic needs a username and a password")
	case !bool(c.OAuth2.Enabled):
		return g, nil
	case c.OAuth2.JWKS.URL == "" || c.OAuth2.Claims.Issuer == "":
		return nil, errors.New("oauth2 needs jwks.url and claims-validators.issuer")
	}
	checks := []jwt.ParserOption{jwt.WithValidMethods(algorithms), jwt.WithExpirationRequired(), jwt.WithIssuer(string(c.OAuth2.Claims.Issuer))}
	if audience := c.OAuth2.Claims.Audience; audience != "" {
		checks = append(checks, jwt.WithAudience(string(audience)))
	}
	keys, err := keyfunc.NewDefaultOverrideCtx(ctx, []string{string(c.OAuth2.JWKS.URL)}, keyfunc.Override{
		RefreshInterval: 5 * time.Minute, HTTPTimeout: 10 * time.Second,
		RefreshUnknownKID: rate.NewLimiter(rate.Every(time.Second), 3), RateLimitWaitMax: 2 * time.Second,
		RefreshErrorHandlerFunc: func(string) func(context.Context, error) {
			return func(_ context.Context, err error) { node.Log.Warn("cannot fetch the JWKS", "error", err) }
		},
	})
	if err == nil {
		g.parser, g.keys = jwt.NewParser(checks...), keys.Keyfunc
	}
	return g, err
}

func (g *guard) covers(segments []string) bool {
	return g.enabled && len(segments) >= len(g.prefix) && slices.Equal(segments[:len(g.prefix)], g.prefix)
}

func (g *guard) isOffOnPurpose() bool { return g.Enabled != nil && !bool(*g.Enabled) }

func (g *guard) checkRoute(t template) error {
	if !g.covers(t) && !g.isOffOnPurpose() && !g.node.Loopback {
		return fmt.Errorf("refusing to serve %s beyond loopback without authentication: configure app.security, or set its enabled to false", t)
	}
	return nil
}

// caller has scopes only if it came with a token.
type caller struct {
	jwt.RegisteredClaims
	Scope    scopes `json:"scope"`
	hasToken bool
}

// scopes are written as an array, or as one text with spaces.
type scopes []string

func (s *scopes) UnmarshalJSON(data []byte) error {
	var list jwt.ClaimStrings
	err := json.Unmarshal(data, &list)
	*s = strings.Fields(strings.Join(list, " "))
	return err
}

func (g *guard) identify(r *http.Request, segments []string) (c caller, _ error) {
	if !g.covers(segments) {
		if !g.isOffOnPurpose() && (!g.node.Loopback || !g.node.IsOwnHost(r.Host)) {
			return c, refusal{http.StatusForbidden, "A path without authentication must be addressed on loopback, as localhost or by IP address"}
		}
		return c, nil
	}
	if user, password, given := r.BasicAuth(); given && bool(g.Basic.Enabled) {
		if digest := basicDigest(user, password); subtle.ConstantTimeCompare(digest[:], g.basic[:]) == 1 {
			return c, nil
		}
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") && g.parser != nil {
		claims := &caller{hasToken: true}
		if _, err := g.parser.ParseWithClaims(token, claims, g.keys); err == nil {
			return *claims, nil
		}
	}
	return c, refusal{http.StatusUnauthorized, "Unauthorized"}
}

// allows reports whether a token has one of the allowed scopes. One with a variable that the route lacks fits no token.
func (g *guard) allows(c caller, values variables) bool {
	return !c.hasToken || len(g.OAuth2.AllowedScopes) == 0 || slices.ContainsFunc(g.OAuth2.AllowedScopes, func(scope string) bool {
		return slices.Contains(c.Scope, values.fill(scope)) && !slices.ContainsFunc(variablesIn(scope), func(name string) bool { return values[name] == "" })
	})
}

func (g *guard) challenges() (offered []string) {
	if g.Basic.Enabled {
		offered = append(offered, `Basic realm="routes", charset="UTF-8"`)
	}
	if g.OAuth2.Enabled {
		offered = append(offered, "Bearer")
	}
	return offered
}
