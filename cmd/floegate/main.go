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

	"floegate/server"
)

func main() {
	root := &cobra.Command{
		Use:   "floegate",
		Short: "ClickHouse SQL on Iceberg, Delta and Parquet tables",
		Example: `  floegate demo
  floegate local -q "SELECT count() FROM icebergLocal('warehouse/events')"
  floegate serve --files-root warehouse`,
		Version:       server.Version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(serveCommand(), localCommand(), demoCommand(), ch2esCommand(), hashPasswordCommand(),
		compareCommand(), checkFiltersCommand(), vacuumCommand())
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, command.CommandPath())
	})
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	switch command, err := root.ExecuteContextC(ctx); {
	case errors.Is(err, errDifferent):
		os.Exit(1)
	case err != nil:
		fmt.Fprintln(os.Stderr, server.Describe(err))
		if command.Name() == compareName {
			os.Exit(2)
		}
		os.Exit(1)
	}
}
