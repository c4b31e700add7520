package server

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"time"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/settings"
	"floegate/planner/dialect"
	"floegate/protocol/formats"
	"floegate/server/activity"
	"floegate/server/auth"
	"floegate/server/catalog"
	"floegate/server/config"
	"floegate/server/maintenance"
	"floegate/server/session"
	"floegate/tablefuncs"
	"floegate/tablefuncs/storage"
)

// NewLocalSession returns a session without a server, which may do whatever the process's own user can.
// stdin is what file('-') reads.
func NewLocalSession(c config.Config, stdin io.Reader) (*session.Session, error) {
	grants := auth.UsualGrants()
	grants.Commands = true
	c.Users = map[string]config.User{auth.DefaultUser: {NoPassword: true, Grants: &grants}}
	c.DataCache = new(config.Size)
	n, err := newNode(&c, tablefuncs.Options{
		Policy: storage.Policy{AnyFile: true, AmbientCredentials: c.AmbientCredentials}, MetadataCacheBytes: budgetOf(&c).metadataCache, Stdin: stdin,
	}, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	return n.NewSession(n.Users[auth.DefaultUser]), nil
}

// FormatNames returns what a Script's format may be.
func FormatNames() (names []string) {
	for _, format := range formats.All() {
		names = append(names, format.Name)
	}
	return names
}

// Describe words an error for the command line: as ClickHouse would, if it has a code.
func Describe(err error) string {
	if _, coded := errors.AsType[*fault.Error](err); coded {
		return session.Message(err)
	}
	return "floegate: " + err.Error()
}

// Script is SQL to run with no server.
type Script struct {
	SQL string
	// Format applies to statements that name none.
	Format     string
	Parameters map[string]string
}

// Run runs the statements in order, up to the first error.
func (script Script) Run(ctx context.Context, s *session.Session, out io.Writer) error {
	for _, sql := range dialect.Split(script.SQL) {
		result, err := s.Start(ctx, session.Request{SQL: sql, Parameters: script.Parameters, Client: activity.Client{Interface: activity.Local}})
		if err != nil {
			return err
		}
		if err := result.Close(script.write(result, out)); err != nil {
			return err
		}
	}
	return nil
}

func (script Script) write(result *session.Result, out io.Writer) error {
	if result.Columns == nil {
		return result.Run(nil)
	}
	format, err := formats.Find(cmp.Or(result.Format, script.Format))
	if err != nil {
		return err
	}
	encoder, err := format.New(result.Header())
	if err != nil {
		return err
	}
	return result.Write(out, encoder)
}

// NewTools returns the maintenance tools with the rights of the process's own user, and the context to use them in.
func NewTools(ctx context.Context, c config.Config) (context.Context, maintenance.Tools, error) {
	s, err := NewLocalSession(c, nil)
	if err != nil {
		return nil, maintenance.Tools{}, err
	}
	info := query.Info{Database: catalog.DefaultDatabase, Settings: settings.Default(), ServerZone: s.Zone, Start: time.Now()}
	q, err := query.New(info, s.Node, s.Memory)
	return s.Attach(ctx, s.User), maintenance.Tools{Query: q, Scope: &catalog.Scope{Catalog: s.Catalog, User: s.User}}, err
}
