package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"floegate/server/ch2es"
)

func ch2esCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "ch2es", Short: "Copy rows into Elasticsearch or OpenSearch, with the flags of ch2es", DisableFlagParsing: true,
		Example: `  floegate ch2es --ch-table orders --ch-ofc-order id --es-idx orders --es-id-field id --checkpoint orders.checkpoint
  floegate ch2es --ch-cursor 2 --ch-jfc-file orders.jsonl --es-idx orders`,
	}
	var job ch2es.Job
	flags := command.Flags()
	bindJob(flags, &job)
	verbosity := flags.Int("v", 0, "1 prints only errors")
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := flags.Parse(withTwoDashes(flags, args)); err != nil {
			return err
		}
		if help, _ := flags.GetBool("help"); help {
			return command.Help()
		}
		if flags.NArg() > 0 {
			return errors.New("ch2es takes only flags, and an argument after them is none; write --es-nc-null=true with its =")
		}
		quiet, total := *verbosity == 1, int64(-1)
		if job.Cursor == 0 && job.MaxOffset > job.Offset {
			total = job.MaxOffset - job.Offset
		}
		bar := progressbar.NewOptions64(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionShowCount(),
			progressbar.OptionShowIts(), progressbar.OptionSetItsString("documents"), progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionClearOnFinish(), progressbar.OptionSetVisibility(!quiet && isTerminal(os.Stderr)))
		totals, err := job.Run(command.Context(), os.Stdin, func(documents int) { _ = bar.Add(documents) })
		if _ = bar.Finish(); !quiet && (err == nil || totals.Sent > 0) {
			fmt.Fprintf(os.Stderr, "%d documents sent, %d rejected\n", totals.Sent, totals.Rejected)
		}
		return err
	}
	return command
}

// withTwoDashes lets a flag have one dash, as Go's flag package and therefore ch2es do.
func withTwoDashes(flags *pflag.FlagSet, args []string) (spelt []string) {
	isValue := false
	for _, arg := range args {
		name, _, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		flag := flags.Lookup(name)
		isFlag := !isValue && flag != nil && strings.HasPrefix(arg, "-")
		if isFlag {
			arg = "--" + strings.TrimLeft(arg, "-")
		}
		spelt, isValue = append(spelt, arg), isFlag && !hasValue && flag.NoOptDefVal == ""
	}
	return spelt
}

func bindEndpoint(flags *pflag.FlagSet, e *ch2es.Endpoint, prefix, name string, port int) {
	flags.StringVar(&e.Protocol, prefix+"-protocol", "http", name+": http or https")
	flags.StringVar(&e.Host, prefix+"-host", "127.0.0.1", name+": host")
	flags.IntVar(&e.Port, prefix+"-port", port, name+": HTTP port")
	flags.StringVar(&e.User, prefix+"-user", "", name+": user")
	flags.StringVar(&e.Password, prefix+"-pass", "", name+": password")
	flags.IntVar(&e.TimeoutSeconds, prefix+"-query-timeout", 60, name+": seconds to wait for an answer")
}

func bindJob(flags *pflag.FlagSet, j *ch2es.Job) {
	bindEndpoint(flags, &j.ClickHouse, "ch", "ClickHouse or floegate", 8123)
	flags.IntVar(&j.ConnectSeconds, "ch-conn-timeout", 20, "seconds to wait for a connection")
	flags.StringVar(&j.Database, "ch-db", "default", "database")
	flags.StringVar(&j.Table, "ch-table", "", "table, or a table function")
	flags.StringVar(&j.Fields, "ch-fields", "*", "select list")
	flags.StringVar(&j.Condition, "ch-cond", "", "WHERE condition")
	flags.IntVar(&j.Cursor, "ch-cursor", 0, "0 offset, 1 timestamp, 2 JSONEachRow file, 3 standard input")
	flags.StringVar(&j.Order, "ch-ofc-order", "", "offset cursor: ORDER BY list")
	flags.Int("ch-ofc-limit", 100, "offset cursor: ignored, since the range is one streamed query")
	flags.Int64Var(&j.Offset, "ch-ofc-offset", 0, "offset cursor: rows to skip")
	flags.Int64Var(&j.MaxOffset, "ch-ofc-max-offset", 0, "offset cursor: the offset to stop before; 0 means the end")
	flags.StringVar(&j.TimeField, "ch-tsc-field", "", "timestamp cursor: column")
	flags.Int64Var(&j.MinTime, "ch-tsc-min", 0, "timestamp cursor: first Unix second")
	flags.Int64Var(&j.MaxTime, "ch-tsc-max", 0, "timestamp cursor: last Unix second, included")
	flags.Int64Var(&j.TimeStep, "ch-tsc-step", 0, "timestamp cursor: seconds in a window; 0 means one window")
	flags.StringVar(&j.File, "ch-jfc-file", "", "file cursor: path")
	flags.Int64Var(&j.FileLine, "ch-jfc-line", 0, "file cursor: first line to send, from 1")
	flags.Int64Var(&j.StdinLine, "ch-sc-line", 0, "standard input: first line to send, from 1")

	bindEndpoint(flags, &j.Elasticsearch, "es", "Elasticsearch", 9200)
	flags.StringVar(&j.Index, "es-idx", "", "index")
	flags.IntVar(&j.BulkSize, "es-bulksz", 0, "documents in a request; 0 means 5000")
	flags.StringVar(&j.IDField, "es-id-field", "", "field that holds the document's id")
	flags.StringVar(&j.Shape.DotReplacer, "es-dot-replacer", "", "what replaces each dot in a column's name")
	flags.IntVar(&j.Converter, "es-converter", 0, "0 changes nothing; 1 zips a row's arrays into an array of objects")
	flags.StringVar(&j.Shape.NestedField, "es-nc-field", "data", "converter 1: the field of that array")
	flags.BoolVar(&j.Shape.NestedNulls, "es-nc-null", false, "converter 1: write null for missing elements")

	flags.IntVar(&j.Threads, "tn", 2, "requests at once")
	flags.StringVar(&j.Checkpoint, "checkpoint", "", "`file` that lets the same command resume")
	flags.StringVar(&j.DeadLetters, "dead-letter", "", "`file` to append rejected documents to, which otherwise fail the job")
}
