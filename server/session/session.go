// Package session runs statements for clients. Every interface (native, HTTP, the command line) goes through it.
package session

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"strings"
	"time"

	"github.com/google/uuid"

	"floegate/exec/fault"
	"floegate/exec/memory"
	"floegate/exec/query"
	"floegate/exec/settings"
	"floegate/exec/source"
	"floegate/planner/ast"
	"floegate/planner/dialect"
	"floegate/server/activity"
	"floegate/server/auth"
	"floegate/server/catalog"
	"floegate/server/cluster"
)

// Service is what the sessions of a node share.
type Service struct {
	Node     query.Node
	Zone     string
	Memory   *memory.Account
	Users    auth.Users
	Catalog  *catalog.Catalog
	Activity *activity.Tracker
	// Cluster is nil on a node that is in none.
	Cluster *cluster.Node
	// Attach gives a user's query what table functions need of the node.
	Attach func(context.Context, *auth.User) context.Context
}

// Session holds what USE and SET change. It runs one statement at a time.
type Session struct {
	*Service
	User     *auth.User
	Database string
	Settings settings.Settings
	// parameters are those of SET param_NAME.
	parameters map[string]string
}

// NewSession starts a session for a user who has logged in.
func (s *Service) NewSession(user *auth.User) *Session {
	return &Session{Service: s, User: user, Database: catalog.DefaultDatabase, Settings: user.Settings}
}

// Use changes the session's database, if it exists.
func (s *Session) Use(ctx context.Context, database string) error {
	if database != catalog.DefaultDatabase {
		scope := catalog.Scope{Catalog: s.Catalog, User: s.User}
		if _, err := scope.Database(s.Attach(ctx, s.User), database); err != nil {
			return err
		}
	}
	s.Database = database
	return nil
}

// Change is a setting that came beside the SQL.
type Change struct {
	Name, Value string
	// Optional changes are skipped if the setting is unknown.
	Optional bool
}

// Request is a statement and all that came with it.
type Request struct {
	SQL string
	// ID and Database are optional.
	ID, Database string
	Changes      []Change
	Parameters   map[string]string
	External     map[string]source.Table
	ReadOnly     bool
	Client       activity.Client
}

// NewQueryID returns an id for a query whose client gave none.
func NewQueryID() string { return uuid.NewString() }

func init() { uuid.EnableRandPool() }

// Start plans a statement, and carries out one that needs no plan. After an error there is nothing to close.
func (s *Session) Start(ctx context.Context, request Request) (*Result, error) {
	if request.ID == "" {
		request.ID = NewQueryID()
	}
	if s.parameters != nil {
		all := maps.Clone(s.parameters)
		maps.Copy(all, request.Parameters)
		request.Parameters = all
	}
	r := &Result{session: s, request: request}
	r.info = query.Info{
		ID: request.ID, User: s.User.Name, Database: cmp.Or(request.Database, s.Database),
		Settings: s.Settings, ServerZone: s.Zone, Start: time.Now(),
	}
	r.ctx, r.cancel = context.WithCancelCause(s.Attach(ctx, s.User))
	if err := r.start(); err != nil {
		return nil, r.Close(err)
	}
	return r, nil
}

func (r *Result) start() (err error) {
	defer fault.Recover(&err)
	statement, err := dialect.ParseWithParameters(r.request.SQL, r.request.Parameters)
	if err != nil {
		return err
	}
	s, chosen := r.session, &r.info.Settings
	if err := r.change(chosen, r.request.Changes, statement.Options().Settings); err != nil {
		return err
	}
	chosen.MaxExecutionTime = tighter(chosen.MaxExecutionTime, s.User.Limits.MaxExecutionTime)
	chosen.MaxMemoryUsage = tighter(chosen.MaxMemoryUsage, int(s.User.Limits.MaxMemoryUsage))
	if r.Query, err = query.New(r.info, s.Node, s.Memory); err != nil {
		return err
	}
	if limit := chosen.MaxExecutionTime; 0 < limit && limit < math.MaxInt32 {
		r.timer = time.AfterFunc(time.Duration(limit*float64(time.Second)), func() {
			r.cancel(fault.TimeoutExceeded.Errorf("timeout exceeded: the query ran for over %g seconds", limit))
		})
	}
	r.Format = statement.Options().Format
	r.scope = &catalog.Scope{
		Catalog: s.Catalog, User: s.User, External: r.request.External,
		ReadOnly: s.User.ReadOnly || r.request.ReadOnly || chosen.Readonly != 0,
	}
	r.process = &activity.Process{
		Query: r.Query, Client: r.request.Client, SQL: r.request.SQL, Cancel: r.cancel, Exempt: isExempt(statement),
	}
	if err := s.Activity.Admit(r.ctx, r.process, s.User.Limits.MaxConcurrentQueries); err != nil {
		return err
	}
	if database := r.request.Database; database != "" && database != catalog.DefaultDatabase {
		if _, err := r.scope.Database(r.ctx, database); err != nil {
			return err
		}
	}
	return r.dispatch(statement)
}

// tighter returns the lower of two limits, where 0 means none.
func tighter[T int | float64](a, b T) T {
	if a == 0 || b == 0 {
		return a + b
	}
	return min(a, b)
}

// isExempt reports whether a statement must get through when the node is full.
func isExempt(statement ast.Statement) bool {
	switch statement := statement.(type) {
	case *ast.Show:
		return statement.Kind == ast.ShowProcesslist && statement.Where == nil && statement.Limit == nil
	case *ast.KillQuery, *ast.Set, *ast.Use, *ast.SwarmMode:
		return true
	}
	return false
}

func (r *Result) change(to *settings.Settings, beside []Change, clause []ast.Setting) error {
	before := *to
	for _, change := range beside {
		if err := to.Set(change.Name, change.Value); err != nil && (!change.Optional || fault.CodeOf(err) != fault.UnknownSetting) {
			return err
		}
	}
	if err := ast.ApplySettings(to, &r.session.User.Settings, clause, r.request.Parameters); err != nil {
		return err
	}
	if before.Readonly == 1 && *to != before || before.Readonly == 2 && to.Readonly == 0 {
		return fault.Readonly.Errorf("cannot modify settings in readonly mode")
	}
	return nil
}

// Message is an error as ClickHouse words it.
func Message(err error) string {
	code := fault.CodeOf(err)
	return fmt.Sprintf("Code: %d. DB::Exception: %s (version %s)", code, Sentence(err), query.Version)
}

// Sentence is an error's text and the name of its code.
func Sentence(err error) string {
	text := strings.TrimSuffix(err.Error(), ".")
	// Errors begin in lower case, as in Go. A user's name, which ends in a colon, stays as it is.
	if first, _, _ := strings.Cut(text, " "); first != "" && strings.Trim(first, "abcdefghijklmnopqrstuvwxyz") == "" {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return fmt.Sprintf("%s. (%s)", text, fault.CodeOf(err))
}
