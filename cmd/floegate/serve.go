package main

import (
	"bufio"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"floegate/server"
	"floegate/server/auth"
	"floegate/server/config"
)

// configure adds --config and the flags that bind defines. The result reads the files and puts the flags over them.
func configure(command *cobra.Command, bind func(*pflag.FlagSet, *config.Config)) func() (config.Config, error) {
	files := command.Flags().StringArray("config", nil, "YAML configuration `file`, or one of ClickHouse's XML files; may be repeated")
	bind(command.Flags(), new(config.Default()))
	return func() (config.Config, error) {
		c, err := config.Load(*files...)
		if err != nil {
			return c, err
		}
		var loaded pflag.FlagSet
		bind(&loaded, &c)
		command.Flags().Visit(func(given *pflag.Flag) { _ = loaded.Set(given.Name, given.Value.String()) }) // parsed once already
		server.TuneRuntime(&c)
		return c, nil
	}
}

func serveCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "serve", Short: "Run a node", Args: cobra.NoArgs,
		Example: `  floegate serve --files-root warehouse
  floegate serve --config /etc/floegate/config.yaml
  FLOEGATE_CLUSTER_SECRET=... floegate serve --config users.yaml --listen 0.0.0.0 --cluster swarm=a:9009,b:9009,c:9009`,
	}
	clusters := command.Flags().StringArray("cluster", nil,
		"`NAME=HOST:PEERPORT,...` with every member, this node included; may be repeated; needs "+config.SecretVariable)
	load := configure(command, func(flags *pflag.FlagSet, c *config.Config) {
		flags.StringVar(&c.NodeName, "node-name", c.NodeName, "what nodeName() returns (default: the host's name)")
		flags.StringVar(&c.Listen, "listen", c.Listen, "`address` of all ports; any but loopback needs passwords")
		flags.IntVar(&c.TCPPort, "tcp-port", c.TCPPort, "`port` of the native protocol")
		flags.IntVar(&c.HTTPPort, "http-port", c.HTTPPort, "`port` of HTTP and the console")
		flags.IntVar(&c.PeerPort, "peer-port", c.PeerPort, "`port` for other nodes, opened only in a cluster")
		flags.StringVar(&c.FilesRoot, "files-root", c.FilesRoot, "the only `folder` whose files queries may reach (default: none)")
		flags.StringVar(&c.StateDir, "state-dir", c.StateDir, "`folder` that keeps what CREATE defines")
	})
	command.RunE = func(command *cobra.Command, _ []string) error {
		c, err := load()
		for i := 0; err == nil && i < len(*clusters); i++ {
			err = c.AddCluster((*clusters)[i])
		}
		if err != nil {
			return err
		}
		log := &server.BatchedLog{To: os.Stderr}
		defer log.Flush()
		s, err := server.Start(&c, slog.New(slog.NewJSONHandler(log, &slog.HandlerOptions{Level: c.LogLevel})))
		if err != nil {
			return err
		}
		<-command.Context().Done()
		s.Stop()
		return nil
	}
	return command
}

func hashPasswordCommand() *cobra.Command {
	return &cobra.Command{
		Use: "hash-password", Short: "Print the password_bcrypt of a password read from standard input", Args: cobra.NoArgs,
		Example: "  echo wonderland | floegate hash-password",
		RunE: func(*cobra.Command, []string) error {
			password, err := readPassword()
			if err != nil {
				return err
			}
			hash, err := auth.HashPassword(password)
			if err == nil {
				fmt.Println(hash)
			}
			return err
		},
	}
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func readPassword() (string, error) {
	if !isTerminal(os.Stdin) {
		lines := bufio.NewScanner(os.Stdin)
		lines.Scan()
		return lines.Text(), lines.Err()
	}
	fmt.Fprint(os.Stderr, "Password: ")
	defer fmt.Fprintln(os.Stderr)
	password, err := term.ReadPassword(int(os.Stdin.Fd()))
	return string(password), err
}
