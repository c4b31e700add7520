package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"floegate/server"
	"floegate/server/config"
)

func localCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "local [-q SQL]", Short: "Run a query or a script with no server", Args: cobra.NoArgs,
		Long: "Run a query or a script with no server.\n\nWithout -q, the script is standard input. With it, file('-') reads standard input.",
		Example: `  floegate local -q "SELECT country, count() FROM icebergLocal('warehouse/events') GROUP BY country"
  floegate local -f JSONEachRow --param n=3 -q "SELECT * FROM numbers({n:UInt8})"
  printf '1,2\n3,4\n' | floegate local -q "SELECT sum(c2) FROM file('-', CSV)"`,
	}
	script := server.Script{Format: "TabSeparated", Parameters: map[string]string{}}
	if isTerminal(os.Stdout) {
		script.Format = "PrettyCompact"
	}
	command.Flags().StringVarP(&script.SQL, "query", "q", "", "statements, separated by semicolons")
	command.Flags().StringVarP(&script.Format, "format", "f", script.Format, "output format of statements that name none")
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(server.FormatNames(), cobra.ShellCompDirectiveNoFileComp))
	parameters := command.Flags().StringArray("param", nil, "`NAME=VALUE` for {NAME:Type}; may be repeated")
	load := configure(command, func(flags *pflag.FlagSet, c *config.Config) {
		flags.StringVar(&c.StateDir, "state-dir", c.StateDir, "`folder` that keeps what CREATE defines")
		flags.BoolVar(&c.AmbientCredentials, "ambient-credentials", c.AmbientCredentials, "use the cloud credentials of the environment")
	})
	command.RunE = func(command *cobra.Command, _ []string) error {
		for _, parameter := range *parameters {
			name, value, found := strings.Cut(parameter, "=")
			if !found {
				return fmt.Errorf("--param %s is not of the form NAME=VALUE", parameter)
			}
			script.Parameters[name] = value
		}
		if !command.Flags().Changed("query") {
			if isTerminal(os.Stdin) {
				return errors.New("give a query with -q, or a script on standard input")
			}
			sql, err := io.ReadAll(os.Stdin)
			if err != nil {
				return err
			}
			script.SQL = string(sql)
		}
		c, err := load()
		if err != nil {
			return err
		}
		session, err := server.NewLocalSession(c, os.Stdin)
		if err != nil {
			return err
		}
		return script.Run(command.Context(), session, os.Stdout)
	}
	return command
}
