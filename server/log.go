package server

import (
	"io"
	"sync"
	"time"
)

const logDelay, logBatchBytes = 50 * time.Millisecond, 32 << 10

// BatchedLog gathers log lines for a moment, since writing each one would add a tenth to a small query's time.
type BatchedLog struct {
	To io.Writer

	mu    sync.Mutex
	lines []byte
}

func (l *BatchedLog) Write(line []byte) (int, error) {
	l.mu.Lock()
	if len(l.lines) == 0 {
		time.AfterFunc(logDelay, l.Flush)
	}
	l.lines = append(l.lines, line...)
	full := len(l.lines) >= logBatchBytes
	l.mu.Unlock()
	if full {
		l.Flush()
	}
	return len(line), nil
}

// Flush writes the lines so far.
func (l *BatchedLog) Flush() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.lines) > 0 {
		_, _ = l.To.Write(l.lines) // there is nowhere to report a failure
	}
	l.lines = l.lines[:0]
}
