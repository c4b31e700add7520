package system

import (
	"net"
	"strings"
	"time"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/text"
	"floegate/exec/types"
)

func init() {
	define("processes", "The queries that are running on this node.",
		`query_id String, user String, query String, elapsed Float64, is_cancelled UInt8, read_rows UInt64, read_bytes UInt64,
		total_rows_approx UInt64, written_rows UInt64, written_bytes UInt64, memory_usage Int64, peak_memory_usage Int64,
		current_database String, interface UInt8, address String, client_name String, is_initial_query UInt8,
		initial_query_id String, initial_user String`, listProcesses)
	define("query_log", "The latest queries that ended on this node.",
		`type Enum8('QueryStart' = 1, 'QueryFinish' = 2, 'ExceptionBeforeStart' = 3, 'ExceptionWhileProcessing' = 4),
		query_id String, user String, query String, event_date Date, event_time DateTime, event_time_microseconds DateTime64(6),
		query_start_time DateTime, query_duration_ms UInt64, read_rows UInt64, read_bytes UInt64, written_rows UInt64,
		written_bytes UInt64, result_rows UInt64, memory_usage UInt64, exception_code Int32, exception String,
		current_database String, interface UInt8, address String, client_name String, is_initial_query UInt8,
		initial_query_id String, hostname String, fragments Array(Tuple(name String, node String, rows UInt64, seconds Float64))`,
		listHistory)
	define("metrics", "Figures of the node as it is now.", "metric String, value Int64, description String", listMetrics(false))
	define("events", "Counts since the node started.", "event String, value UInt64, description String", listMetrics(true))
	define("grants", "The user's grants.", "user_name String, access_type String", func(r *reading) error {
		for _, line := range r.scope.User.GrantLines() {
			r.add(r.scope.User.Name, line)
		}
		return nil
	})
	define("clusters", "The members of each cluster.",
		`cluster String, shard_num UInt32, shard_weight UInt32, replica_num UInt32, host_name String, host_address String,
		port UInt16, is_local UInt8, node_name String, state String, problem String`,
		func(r *reading) error {
			shards := map[string]int{}
			for _, m := range r.Members() {
				shards[m.Cluster]++
				host, port, _ := net.SplitHostPort(m.Address)
				r.add(m.Cluster, number(shards[m.Cluster]), "1", "1", host, host, port, flag(m.IsLocal), m.Name, string(m.State), m.Problem)
			}
			return nil
		})
}

func (r *reading) maySee(user string) bool {
	return user == r.scope.User.Name || r.scope.User.Grants.AllQueries
}

func seconds(d time.Duration) string { return string(text.AppendFloat(nil, d.Seconds(), 64)) }

func listProcesses(r *reading) error {
	for _, p := range r.Activity.Running() {
		if q, progress := p.Query, p.Query.Progress; r.maySee(q.User) {
			r.add(q.ID, q.User, r.scope.Redact(p.SQL), seconds(time.Since(q.Start)), flag(p.Cancelled.Load()),
				number(progress.ReadRows.Load()), number(progress.ReadBytes.Load()), number(progress.TotalRows.Load()),
				number(progress.WrittenRows.Load()), number(progress.WrittenBytes.Load()), number(q.Memory.Used()), number(q.Memory.Peak()),
				q.Database, number(p.Client.Interface), p.Client.Address, p.Client.Name, "1", q.ID, q.User)
		}
	}
	return nil
}

func listHistory(r *reading) error {
	for _, record := range r.Activity.History() {
		if !r.maySee(record.User) {
			continue
		}
		kind, code, message := "QueryFinish", fault.Code(0), ""
		if record.Err != nil {
			kind, code, message = "ExceptionBeforeStart", fault.CodeOf(record.Err), record.Err.Error()
			if record.Started {
				kind = "ExceptionWhileProcessing"
			}
		}
		ended := record.Start.Add(record.Elapsed)
		moment := ended.UTC().Format(time.RFC3339Nano)
		r.add(kind, record.ID, record.User, r.scope.Redact(record.SQL), ended.In(r.q.Zone).Format(time.DateOnly), moment, moment,
			number(record.Start.Unix()), number(record.Elapsed.Milliseconds()), number(record.ReadRows), number(record.ReadBytes),
			number(record.WrittenRows), number(record.WrittenBytes), number(record.ResultRows), number(record.PeakMemory),
			number(code), message, record.Database, number(record.Client.Interface), record.Client.Address, record.Client.Name,
			"1", record.ID, r.q.Node.Host, fragmentsLiteral(record.Fragments))
	}
	return nil
}

func fragmentsLiteral(fragments []query.Attempt) string {
	tuples := make([]string, len(fragments))
	for i, f := range fragments {
		tuples[i] = "(" + types.Quote(f.Fragment) + "," + types.Quote(f.Node) + "," + number(f.Rows) + "," + seconds(f.Elapsed) + ")"
	}
	return "[" + strings.Join(tuples, ",") + "]"
}

func listMetrics(counters bool) func(*reading) error {
	return func(r *reading) error {
		for _, metric := range r.Metrics() {
			if metric.Counter == counters {
				r.add(metric.Name, number(int64(metric.Value)), metric.Doc)
			}
		}
		return nil
	}
}
