package export

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/protocol/formats"
	"floegate/tablefuncs/storage"
)

const (
	// commandPath is all of a command's environment, since the server's holds secrets.
	commandPath = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
	lastWords   = 1000
	// strayGrace is how long a command's children may hold its standard error open after it has ended.
	strayGrace = 2 * time.Second
)

// commandSink pipes each node's rows into a shell command.
type commandSink struct {
	reports
	Command  string
	Encoding encoding
}

func newCommandSink(q *query.Context, p *parameters, columns []types.Field) (*commandSink, error) {
	e, err := newEncoding(q, p, columns, "")
	return &commandSink{Command: p.text("cmd"), Encoding: e}, err
}

// String leaves the command out, since it may hold a password.
func (*commandSink) String() string                      { return "a command" }
func (*commandSink) Repeatable() bool                    { return false }
func (*commandSink) Effects() (writes, runsCommand bool) { return true, true }

// Parallel is false if one host would run the same command twice, since both might write the same file.
func (s *commandSink) Parallel(nodes []query.Node) bool {
	return differs(nodes, func(node query.Node) string { return node.Host + "\x00" + expand(s.Command, node) })
}

func (s *commandSink) Open(ctx context.Context, q *query.Context, report vector.Emit) (_ source.Writer, err error) {
	w := &commandWriter{q: q, report: report}
	ctx, w.kill = context.WithCancel(ctx)
	command := exec.CommandContext(ctx, "/bin/sh", "-c", expand(s.Command, q.Node))
	command.Env, command.Dir, command.Stderr = []string{commandPath}, storage.AccessOf(ctx).FilesRoot, &w.stderr
	command.SysProcAttr, command.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, strayGrace
	// The whole pipeline dies, so that no stage takes the end of its input for the end of the data.
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	if w.input, err = command.StdinPipe(); err == nil {
		err = command.Start()
	}
	if err != nil {
		w.kill()
		return nil, fault.ChildWasNotExitedNormally.Errorf("cannot start the command: %w", err)
	}
	w.wait = sync.OnceValue(command.Wait)
	if w.output, err = newOutput(q, &s.Encoding, w); err != nil {
		w.Abort()
		return nil, err
	}
	return w, nil
}

type commandWriter struct {
	q      *query.Context
	report vector.Emit
	output *output
	input  io.WriteCloser
	stderr tail
	wait   func() error
	kill   context.CancelFunc
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	*t = append(*t, data...)
	*t = (*t)[max(len(*t)-lastWords, 0):]
	return len(data), nil
}

func (w *commandWriter) Write(data []byte) (int, error) {
	n, err := w.input.Write(data)
	if err != nil {
		defer time.AfterFunc(strayGrace, w.kill).Stop()
		return n, w.outcome(errors.New("it ended before it had read all the rows"))
	}
	return n, nil
}

// outcome waits for the command, and returns its failure or else the given one.
func (w *commandWriter) outcome(otherwise error) error {
	err := w.wait()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		err = otherwise
	}
	if err == nil {
		return nil
	}
	if words := strings.TrimSpace(string(w.stderr)); words != "" {
		return fault.ChildWasNotExitedNormally.Errorf("the command failed (%s): %s", err.Error(), words)
	}
	return fault.ChildWasNotExitedNormally.Errorf("the command failed (%s)", err.Error())
}

func (w *commandWriter) Lane() (vector.Emit, error) {
	return func(block vector.Block) error {
		_, err := w.output.add(block, formats.MaxPieceBytes)
		return err
	}, nil
}

func (w *commandWriter) Finish(context.Context) error {
	if err := w.output.close(); err != nil {
		return err
	}
	if err := w.outcome(w.input.Close()); err != nil {
		return err
	}
	w.kill()
	return w.report(reportRow(w.q, "cmd", w.output.rows.Load(), w.output.bytes.Load()))
}

func (*commandWriter) Commit(context.Context) error { return nil }

func (w *commandWriter) Abort() {
	w.kill()
	_ = w.wait()
}
