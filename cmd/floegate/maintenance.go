package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"floegate/server"
	"floegate/server/config"
	"floegate/server/maintenance"
	"floegate/server/maintenance/circustrain"
)

const compareName = "compare-tables"

var errDifferent = errors.New("the tables differ")

const tableHelp = `
A table is a path, an S3 or HDFS address, a name defined in --state-dir or --node-config, or a table function.
With --config, the tables are those of a Circus Train file.`

// maintenanceCommand adds the flags that the three commands share. It runs on that many tables, or on a file's.
func maintenanceCommand(command *cobra.Command, tables int, c *maintenance.Command, run func(context.Context) error) *cobra.Command {
	flags := command.Flags()
	files := flags.StringSlice("config", nil, "Circus Train YAML `files`")
	nodeFiles := flags.StringArray("node-config", nil, "floegate's own configuration `file`, for named collections and definitions")
	stateDir := flags.String("state-dir", "", "`folder` that keeps what CREATE has defined")
	ambient := flags.Bool("ambient-credentials", false, "use the cloud credentials of the environment")
	flags.BoolVar(&c.JSON, "json", false, "write JSON, one object a line")
	flags.IntVar(&c.Batch, "partition-batch-size", 1000, "partitions to fetch from a metastore at a time")
	command.Long, c.Out, c.Now = command.Short+".\n"+tableHelp, os.Stdout, time.Now()
	command.RunE = func(command *cobra.Command, args []string) error {
		node, err := config.Load(*nodeFiles...)
		if c.Tables = args; err == nil && *files != nil {
			c.Replications, err = circustrain.Load(*files...)
			tables = 0
		}
		if err != nil {
			return err
		}
		if len(args) != tables || c.Batch < 1 {
			return fmt.Errorf("usage: floegate %s, with a positive batch size", command.Use)
		}
		node.StateDir, node.AmbientCredentials = cmp.Or(*stateDir, node.StateDir), node.AmbientCredentials || *ambient
		ctx, tools, err := server.NewTools(command.Context(), node)
		if err != nil {
			return err
		}
		c.Tools = tools
		defer showProgress(tools)()
		return run(ctx)
	}
	return command
}

// showProgress draws a bar on a terminal while rows are being read, until the returned function is called.
func showProgress(tools maintenance.Tools) (stop func()) {
	bar := progressbar.NewOptions64(1, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionShowCount(),
		progressbar.OptionClearOnFinish(), progressbar.OptionSetVisibility(isTerminal(os.Stderr)))
	done, progress := make(chan struct{}), tools.Query.Progress
	go func() {
		for shown := int64(0); ; {
			select {
			case <-done:
				return
			case <-time.After(100 * time.Millisecond):
			}
			if read := progress.ReadRows.Load(); read > shown {
				bar.ChangeMax64(max(progress.TotalRows.Load(), read+1))
				shown, _ = read, bar.Set64(read)
			}
		}
	}()
	return func() {
		done <- struct{}{}
		_ = bar.Clear() // a bar that cannot be drawn is no failure
	}
}

func filterFlags(command *cobra.Command, c *maintenance.Command) {
	command.Flags().StringVar(&c.Filter, "filter", "", "a partition filter in Hive's grammar, with any #{...} expressions")
	command.Flags().Func("now", "the `time` for those expressions, as 2026-03-01 or 2026-03-01T10:00:00Z", func(text string) (err error) {
		if c.Now, err = time.Parse(time.DateOnly, text); err != nil {
			c.Now, err = time.Parse(time.RFC3339, text)
		}
		return err
	})
}

func compareCommand() *cobra.Command {
	var c maintenance.Command
	var options maintenance.Comparison
	command := &cobra.Command{
		Use: compareName + " SOURCE REPLICA", Short: "Compare two tables; exit with 0 if they are equal, 1 if not and 2 for an error",
		Example: "  floegate compare-tables warehouse/events s3://copy/events --key event_id",
	}
	flags := command.Flags()
	flags.StringSliceVar(&options.Key, "key", nil, "`columns` by which to list missing, extra and changed rows")
	flags.IntVar(&options.MaxRows, "max-rows", maintenance.DefaultMaxRows, "most such rows to list")
	flags.BoolVar(&options.MetadataOnly, "metadata-only", false, "read no rows, and let properties and files decide")
	outputFile := flags.String("outputFile", "", "`file` for the report, in place of standard output")
	flags.IntVar(&c.Batch, "sourcePartitionBatchSize", 0, "the same as --partition-batch-size")
	flags.Int("replicaPartitionBufferSize", 0, "accepted, and without effect")
	filterFlags(command, &c)
	return maintenanceCommand(command, 2, &c, func(ctx context.Context) (err error) {
		var report bytes.Buffer
		if *outputFile != "" {
			c.Out = &report
		}
		equal, err := c.CompareTables(ctx, options)
		if *outputFile != "" {
			err = errors.Join(err, os.WriteFile(*outputFile, report.Bytes(), 0o644))
		}
		if err == nil && !equal {
			return errDifferent
		}
		return err
	})
}

func checkFiltersCommand() *cobra.Command {
	var c maintenance.Command
	command := &cobra.Command{
		Use: "check-filters TABLE", Short: "Show the partitions that a filter selects",
		Example: `  floegate check-filters warehouse/events --filter "event_date >= '#{#nowUtc().minusDays(3).toString(\"yyyy-MM-dd\")}'"`,
	}
	command.Flags().IntVar(&c.Limit, "limit", 0, "most partitions to select")
	filterFlags(command, &c)
	return maintenanceCommand(command, 1, &c, func(ctx context.Context) error { return c.CheckFilters(ctx) })
}

func durationFlag(command *cobra.Command, into *time.Duration, name, usage string) {
	command.Flags().Func(name, usage+": a `duration` such as 0, 12h, 3d or P3D", func(text string) (err error) {
		if *into, err = time.ParseDuration(text); err != nil {
			*into, err = circustrain.ParseDuration("P" + strings.TrimPrefix(text, "P"))
		}
		if err == nil && *into < 0 {
			err = errors.New("it cannot be negative")
		}
		return err
	})
}

func vacuumCommand() *cobra.Command {
	const day = 24 * time.Hour
	const listingGoal = 30 // a listing is held whole, so the collector should not let it double
	var c maintenance.Command
	options := maintenance.VacuumOptions{Now: time.Now(), OlderThan: 7 * day, Grace: 3 * day}
	command := &cobra.Command{
		Use: "vacuum TABLE", Short: "Schedule the files that nothing refers to, and delete those scheduled long enough ago",
		Example: "  floegate vacuum warehouse/events --dry-run",
	}
	command.Flags().BoolVar(&options.DryRun, "dry-run", false, "change nothing")
	command.Flags().Int("expected-path-count", 0, "accepted, and without effect")
	durationFlag(command, &options.Grace, "grace", "how long a file stays scheduled (3d, or the file's expired-path-duration)")
	durationFlag(command, &options.OlderThan, "older-than", "the least age of a file (7d)")
	return maintenanceCommand(command, 1, &c, func(ctx context.Context) error {
		debug.SetGCPercent(listingGoal)
		if c.Replications != nil && !command.Flags().Changed("grace") {
			options.Grace = c.Replications.Grace
		}
		return c.Vacuum(ctx, options)
	})
}
