// Package fault defines the errors that reach clients: a message and one of ClickHouse's codes.
package fault

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
)

// Code is a ClickHouse error code.
type Code int32

var codeNames = map[Code]string{}

func define(number Code, name string) Code {
	codeNames[number] = name
	return number
}

// String returns the code's name, such as SYNTAX_ERROR.
func (c Code) String() string {
	if name, known := codeNames[c]; known {
		return name
	}
	return fmt.Sprintf("CODE_%d", int32(c))
}

// Errorf returns an error with this code. The format may wrap a cause with %w.
func (c Code) Errorf(format string, args ...any) error {
	return &Error{Code: c, cause: fmt.Errorf(format, args...)}
}

// Error is an error with a code. Wrapping it in more context keeps the code.
type Error struct {
	Code Code
	// Stack is set for a recovered panic. It is for the log, never for the client.
	Stack []byte
	cause error
}

func (e *Error) Error() string { return e.cause.Error() }
func (e *Error) Unwrap() error { return e.cause }

// CodeOf returns the outermost code in err's chain.
func CodeOf(err error) Code {
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded.Code
	}
	switch {
	case errors.Is(err, context.Canceled):
		return QueryWasCancelled
	case errors.Is(err, context.DeadlineExceeded):
		return TimeoutExceeded
	}
	return StdException
}

// Recover, when deferred, turns a panic into *err, so that a bug ends one query and not the process.
func Recover(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *Error:
		*err = cause
	default:
		*err = &Error{Code: LogicalError, Stack: debug.Stack(), cause: fmt.Errorf("internal error: %v", cause)}
	}
}
