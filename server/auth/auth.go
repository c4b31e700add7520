// Package auth knows the users: who they are, and what they may do.
package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/crypto/bcrypt"

	"floegate/exec/fault"
	"floegate/exec/settings"
	"floegate/server/config"
)

// DefaultUser is who logs in when a client names nobody.
const DefaultUser = "default"

// User is a configured user. It does not change.
type User struct {
	Name     string
	ReadOnly bool
	Grants   config.Grants
	Limits   config.Limits
	// Settings are those with which the user's sessions start.
	Settings settings.Settings

	sha256, bcrypt []byte
	// proven is the salted digest of a password that bcrypt has accepted. HTTP logs in with each request.
	proven atomic.Pointer[[sha256.Size]byte]
}

// Users are all who may log in.
type Users map[string]*User

// UsualGrants are those of a user whose configuration lists none.
func UsualGrants() config.Grants {
	all := []string{"*"}
	return config.Grants{Databases: all, NamedCollections: all, TableFunctions: all, LocalFiles: true, Exports: true, Definitions: true}
}

// NewUsers returns the configured users or, if there are none, the default one with no password.
func NewUsers(c *config.Config) (Users, error) {
	configured := c.Users
	if len(configured) == 0 {
		grants := UsualGrants()
		grants.System = true
		configured = map[string]config.User{DefaultUser: {NoPassword: true, Grants: &grants}}
	}
	users := Users{}
	for name, definition := range configured {
		user, err := newUser(name, definition, c.Settings)
		if err != nil {
			return nil, fmt.Errorf("user %s: %w", name, err)
		}
		users[name] = user
	}
	return users, nil
}

func newUser(name string, c config.User, common config.Settings) (_ *User, err error) {
	u := &User{Name: name, ReadOnly: c.ReadOnly, Grants: UsualGrants(), Limits: c.Limits, Settings: settings.Default()}
	if c.Grants != nil {
		u.Grants = *c.Grants
	}
	for _, changes := range []config.Settings{common, c.Settings} {
		for setting, value := range changes {
			if err := u.Settings.Set(setting, value); err != nil {
				return nil, err
			}
		}
	}
	switch hasBcrypt, hasSHA256 := c.PasswordBcrypt != "", c.PasswordSHA256 != ""; {
	case c.NoPassword == (hasBcrypt || hasSHA256) || hasBcrypt && hasSHA256:
		return nil, errors.New("set exactly one of password_bcrypt, password_sha256_hex and no_password")
	case hasBcrypt:
		u.bcrypt = []byte(c.PasswordBcrypt)
		if _, err := bcrypt.Cost(u.bcrypt); err != nil {
			return nil, errors.New("password_bcrypt is not a bcrypt hash; floegate hash-password makes one")
		}
	case hasSHA256:
		if u.sha256, err = hex.DecodeString(c.PasswordSHA256); err != nil || len(u.sha256) != sha256.Size {
			return nil, errors.New("password_sha256_hex is not 64 hexadecimal digits")
		}
	}
	if u.HasPassword() && u.accepts("") {
		return nil, errors.New("the hash is that of an empty password; say no_password if that is meant")
	}
	return u, nil
}

// HashPassword returns a value for password_bcrypt.
func HashPassword(password string) (string, error) {
	if password == "" {
		return "", errors.New("the password is empty")
	}
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.DefaultCost)
	return string(hash), err
}

// HasPassword reports whether the user must prove who they are.
func (u *User) HasPassword() bool { return u.bcrypt != nil || u.sha256 != nil }

// WithoutPassword returns the names of the users who need none.
func (users Users) WithoutPassword() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(users)), func(name string) bool { return users[name].HasPassword() })
}

// Login checks a name, which may be empty, and a password.
func (users Users) Login(name, password string) (*User, error) {
	if name == "" {
		name = DefaultUser
	}
	if user := users[name]; user != nil && user.accepts(password) {
		return user, nil
	}
	return nil, fault.AuthenticationFailed.Errorf(
		"%.100s: Authentication failed: password is incorrect, or there is no user with such name", name)
}

var salt = rand.Text()

func (u *User) accepts(password string) bool {
	if u.sha256 != nil {
		digest := sha256.Sum256([]byte(password))
		return subtle.ConstantTimeCompare(digest[:], u.sha256) == 1
	}
	if u.bcrypt == nil {
		return password == ""
	}
	digest := sha256.Sum256([]byte(salt + password))
	if proven := u.proven.Load(); proven != nil && subtle.ConstantTimeCompare(digest[:], proven[:]) == 1 {
		return true
	}
	if bcrypt.CompareHashAndPassword(u.bcrypt, []byte(password)) != nil {
		return false
	}
	u.proven.Store(&digest)
	return true
}

// Covers reports whether a list of grants includes a name.
func Covers(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched || pattern == "*" || pattern == name
	})
}

// Require fails, naming the grant, unless it is held.
func (u *User) Require(held bool, grant string) error {
	if held {
		return nil
	}
	return fault.AccessDenied.Errorf("%s: Not enough privileges. This query needs the grant %s", u.Name, grant)
}

// GrantLines describes the user's grants, for SHOW GRANTS.
func (u *User) GrantLines() (lines []string) {
	g := u.Grants
	for name, list := range map[string][]string{
		"databases": g.Databases, "named_collections": g.NamedCollections, "table_functions": g.TableFunctions,
	} {
		if len(list) > 0 {
			lines = append(lines, name+": "+strings.Join(list, ", "))
		}
	}
	for name, held := range map[string]bool{
		"local_files": g.LocalFiles, "exports": g.Exports && !u.ReadOnly, "definitions": g.Definitions && !u.ReadOnly,
		"commands": g.Commands && !u.ReadOnly, "all_queries": g.AllQueries, "system": g.System && !u.ReadOnly,
	} {
		if held {
			lines = append(lines, name)
		}
	}
	slices.Sort(lines)
	return lines
}
