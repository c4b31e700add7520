package maintenance

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"floegate/server/maintenance/circustrain"
	"floegate/server/maintenance/filter"
	"floegate/tablefuncs/catalogs"
	"floegate/tablefuncs/storage"
	"floegate/tablefuncs/vacuum"
)

// Command is what the three commands share. It works on the tables of Replications if that is set, or else on Tables.
type Command struct {
	Tools
	Replications *circustrain.Config
	Tables       []string
	// Filter and Limit apply to Tables.
	Filter string
	Limit  int
	// Batch is how many partitions are fetched from a metastore at a time.
	Batch int
	Now   time.Time
	Out   io.Writer
	// JSON writes one object a line.
	JSON bool
}

// job is one source and its replica, which are opened only if they are wanted.
type job struct {
	circustrain.Replication
	catalog         circustrain.Catalog
	source, replica func() (*Table, error)
}

// each runs every job, even after one fails.
func (c Command) each(ctx context.Context, run func(job) error) error {
	if c.Replications == nil {
		open := func(spec string) func() (*Table, error) { return func() (*Table, error) { return c.Open(ctx, spec) } }
		return run(job{Replication: circustrain.Replication{Filter: c.Filter, Limit: cmp.Or(c.Limit, -1)}, source: open(c.Tables[0]), replica: open(c.Tables[len(c.Tables)-1])})
	}
	open := func(catalog circustrain.Catalog, name circustrain.TableName) func() (*Table, error) {
		return func() (*Table, error) { return c.OpenInMetastore(ctx, catalog, name, c.Batch) }
	}
	var failures []error
	for _, r := range c.Replications.Replications {
		if err := run(job{r, c.Replications.Source, open(c.Replications.Source, r.Source), open(c.Replications.Replica, r.Replica)}); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", r.Replica, err))
		}
	}
	return errors.Join(failures...)
}

// emit writes a finding as JSON or as text.
func emit[T any](c Command, finding T, text string) error {
	if c.JSON {
		return json.NewEncoder(c.Out).Encode(finding)
	}
	_, err := io.WriteString(c.Out, text)
	return err
}

// shownAlike is how many differences of one kind that do not decide are written as text.
const shownAlike = 10

// CompareTables reports whether every pair is equal. It takes the tables and the filter of options from the command.
func (c Command) CompareTables(ctx context.Context, options Comparison) (equal bool, err error) {
	equal = true
	err = c.each(ctx, func(j job) (err error) {
		if options.Filter, err = filter.Expand(j.Filter, c.Now); err != nil {
			return err
		}
		if options.Source, err = j.source(); err != nil {
			return err
		}
		if options.Replica, err = j.replica(); err != nil {
			return err
		}
		differences, err := c.Compare(ctx, options)
		if err != nil {
			return err
		}
		equal = equal && Equal(differences)
		return emit(c, struct {
			Source      string       `json:"source"`
			Replica     string       `json:"replica"`
			Equal       bool         `json:"equal"`
			Differences []Difference `json:"differences"`
		}{options.Source.Name, options.Replica.Name, Equal(differences), append([]Difference{}, differences...)}, describe(options, differences))
	})
	return equal, err
}

func describe(c Comparison, differences []Difference) string {
	var out strings.Builder
	fmt.Fprintf(&out, "Comparing %s with %s\n", c.Source.Name, c.Replica.Name)
	notes := map[string]int{}
	for _, d := range differences {
		mark := "differs"
		if !d.Decides {
			if mark, notes[d.Kind] = "note", notes[d.Kind]+1; notes[d.Kind] > shownAlike {
				notes[""]++
				continue
			}
		}
		if d.Kind == "changed row" {
			fmt.Fprintf(&out, "  %-7s  %s %s: %s\n", mark, d.Kind, d.Subject, d.Replica)
		} else {
			fmt.Fprintf(&out, "  %-7s  %s %s: source %s, replica %s\n", mark, d.Kind, d.Subject, cmp.Or(d.Source, "none"), cmp.Or(d.Replica, "none"))
		}
	}
	if notes[""] > 0 {
		fmt.Fprintf(&out, "  and %d more notes, which --json lists\n", notes[""])
	}
	if Equal(differences) {
		return out.String() + "The tables are equal.\n"
	}
	return out.String() + "The tables differ.\n"
}

type filterReport struct {
	Catalog    string  `json:"catalog,omitempty"`
	URIs       string  `json:"metastore_uris,omitempty"`
	Table      string  `json:"table"`
	Expression string  `json:"expression"`
	Filter     string  `json:"filter"`
	Limit      int     `json:"limit"`
	Partitions []Match `json:"partitions"`
}

// CheckFilters shows what each source's filter selects. It passes over the tables of a file that have no partition keys.
func (c Command) CheckFilters(ctx context.Context) error {
	return c.each(ctx, func(j job) error {
		table, err := j.source()
		if err != nil {
			return err
		}
		if _, keys := table.keys(); keys == nil && c.Replications != nil {
			return nil
		}
		r := filterReport{Catalog: j.catalog.Name, URIs: j.catalog.URIs, Table: table.Name, Expression: j.Filter, Limit: j.Limit}
		if r.Filter, err = filter.Expand(j.Filter, c.Now); j.GeneratesFilter {
			var replica *Table
			if replica, err = j.replica(); err == nil {
				r.Filter, err = c.GenerateFilter(ctx, table, replica)
			} else if errors.Is(err, catalogs.ErrNoTable) { // then everything differs
				r.Filter, j.GeneratesFilter, err = "", false, nil
			}
		}
		if err == nil && (r.Filter != "" || !j.GeneratesFilter) {
			r.Partitions, err = c.Matches(ctx, table, r.Filter, r.Limit)
		}
		if err != nil {
			return err
		}
		return emit(c, r, r.String())
	})
}

func (r filterReport) String() string {
	var total Match
	names := make([]string, len(r.Partitions))
	for i, p := range r.Partitions {
		names[i], total = "["+list(p.Values)+"]", Match{nil, total.Files + p.Files, total.Rows + p.Rows, total.Bytes + p.Bytes}
	}
	rows := fmt.Sprint(total.Rows)
	if total.Rows < 0 {
		rows = "unknown"
	}
	var out strings.Builder
	for _, line := range [][2]string{
		{"Source catalog", r.Catalog}, {"Source MetaStore URIs", r.URIs}, {"Source table", r.Table}, {"Partition expression", r.Expression},
		{"Partition filter", r.Filter}, {"Partition limit", fmt.Sprint(r.Limit)}, {"Partition(s) fetched", "[" + list(names) + "]"},
		{"Files", fmt.Sprint(total.Files)}, {"Rows", rows}, {"Bytes", fmt.Sprint(total.Bytes)},
	} {
		if line[1] != "" {
			fmt.Fprintf(&out, "%-23s%s\n", line[0]+":", line[1])
		}
	}
	return out.String() + "\n"
}

// VacuumOptions say when an orphan may go.
type VacuumOptions = vacuum.Options

// Vacuum schedules and deletes the orphans of each replica, and writes a line for each.
func (c Command) Vacuum(ctx context.Context, options VacuumOptions) error {
	return c.each(ctx, func(j job) error {
		table, err := j.replica()
		if err != nil {
			return err
		}
		orphans, err := c.Orphans(ctx, table)
		if err != nil {
			return fmt.Errorf("nothing was deleted: %w", err)
		}
		counts, prefix := map[vacuum.Action]int{}, map[bool]string{true: "dry run: "}[options.DryRun]
		err = orphans.Run(ctx, options, func(action vacuum.Action, file storage.Object) error {
			counts[action]++
			path := orphans.Root.At(file.Path).String()
			return emit(c, struct {
				Action vacuum.Action `json:"action"`
				Path   string        `json:"path"`
				Bytes  int64         `json:"bytes"`
				DryRun bool          `json:"dry_run"`
			}{action, path, file.Size, options.DryRun}, fmt.Sprintf("%s%-9s  %q\n", prefix, action, path))
		})
		if err == nil && !c.JSON {
			_, err = fmt.Fprintf(c.Out, "%s%s: %d deleted, %d scheduled, %d waiting, %d too young\n", prefix, table.Name,
				counts[vacuum.Deleted], counts[vacuum.Scheduled], counts[vacuum.Waiting], counts[vacuum.TooYoung])
		}
		return err
	})
}
