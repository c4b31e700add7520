package tablefuncs

import (
	"context"
	"fmt"
	"io"
	"os"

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
		e := environmentOf(ctx)
		if options.Input, options.Spool = e.takeStdin(), e.spool; options.Input == nil {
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

// spool unlinks its file at once, so that nothing is left behind however the process ends.
func (e *Environment) spool(stdin io.Reader) (path string, err error) {
	if e.spooled, err = os.CreateTemp("", "floegate-stdin-"); err != nil {
		return "", err
	}
	if err = os.Remove(e.spooled.Name()); err == nil {
		_, err = io.Copy(e.spooled, stdin)
	}
	return fmt.Sprint("/dev/fd/", e.spooled.Fd()), err
}
