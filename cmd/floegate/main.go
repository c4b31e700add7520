// Floegate answers ClickHouse SQL on Iceberg, Delta and Parquet tables, alone or as a cluster.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"floegate/server"
)

func main() {
	root := &cobra.Command{
		Use:           "floegate",
		Short:         "ClickHouse SQL on Iceberg, Delta and Parquet tables",
		Version:       server.Version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(serveCommand(), localCommand(), demoCommand(), ch2esCommand(), hashPasswordCommand())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, server.Describe(err))
		os.Exit(1)
	}
}
