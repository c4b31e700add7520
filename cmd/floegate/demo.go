package main

import (
	"os"

	"github.com/spf13/cobra"

	"floegate/server/demo"
)

func demoCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "demo", Short: "Query a sample Iceberg table in S3 from three nodes", Args: cobra.NoArgs,
		Example: "  floegate demo --once",
	}
	once := command.Flags().Bool("once", false, "exit after the queries, and do not keep serving")
	command.RunE = func(command *cobra.Command, _ []string) error { return demo.Run(command.Context(), os.Stdout, *once) }
	return command
}
