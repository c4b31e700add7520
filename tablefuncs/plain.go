package tablefuncs

import (
	"context"
	"io"

	"floegate/exec/fault"
	"floegate/tablefuncs/files"
	"floegate/tablefuncs/scan"
	"floegate/tablefuncs/storage"
)

func openFiles(ctx context.Context, r *request) (_ *scan.Table, err error) {
	options := files.Options{Format: r.Format, Compression: r.Compression}
	if options.Fields, err = r.declaredFields(); err != nil {
		return nil, err
	}
	if r.Location.Kind == storage.Local && (r.Location.Path == "-" || r.Location.Path == "stdin") {
		if options.Input = environmentOf(ctx).takeStdin(); options.Input == nil {
			return nil, fault.BadArguments.Errorf("standard input can be read only by floegate local, and only once")
		}
	}
	return files.Open(ctx, r.q, r.Location, options)
}

func (e *Environment) takeStdin() (stdin io.Reader) {
	e.mu.Lock()
	defer e.mu.Unlock()
	stdin, e.stdin = e.stdin, nil
	return stdin
}

func environmentOf(ctx context.Context) *Environment {
	if e, ok := ctx.Value(environmentKey{}).(*Environment); ok {
		return e
	}
	return new(Environment)
}
