// Floegate answers ClickHouse SQL on Iceberg, Delta and Parquet tables, alone or as a cluster.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/server/session"
)

func main() {
	root := &cobra.Command{
		Use:           "floegate",
		Short:         "ClickHouse SQL on Iceberg, Delta and Parquet tables",
		Version:       "compatible with ClickHouse " + query.Version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(serveCommand(), localCommand(), hashPasswordCommand())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := root.ExecuteContext(ctx); err != nil {
		if _, coded := errors.AsType[*fault.Error](err); coded {
			fmt.Fprintln(os.Stderr, session.Message(err))
		} else {
			fmt.Fprintln(os.Stderr, "floegate:", err)
		}
		os.Exit(1)
	}
}
