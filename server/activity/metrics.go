package activity

// Metric is a figure for /metrics, and for system.metrics or, if it only ever grows, system.events.
type Metric struct {
	// Name is as in ClickHouse, and Series as in Prometheus.
	Name, Series, Doc string
	Counter           bool
	Value             float64
}

// Metrics returns the figures of queries and connections.
func (t *Tracker) Metrics() []Metric {
	totals := t.Totals()
	return []Metric{
		{"Query", "queries_running", "Queries that are running or waiting.", false, float64(len(t.Running()))},
		{"QueryPreempted", "queries_waiting", "Queries that wait for their turn.", false, float64(t.Waiting())},
		{"TCPConnection", "tcp_connections", "Open native connections.", false, float64(t.TCPConnections.Load())},
		{"HTTPConnection", "http_connections", "Open HTTP connections.", false, float64(t.HTTPConnections.Load())},
		{"Query", "queries_total", "Queries that have ended.", true, float64(totals.Queries)},
		{"FailedQuery", "queries_failed_total", "Queries that have failed.", true, float64(totals.Failed)},
		{"QueryTimeMicroseconds", "query_microseconds_total", "Time that queries took.", true, float64(totals.Elapsed.Microseconds())},
		{"SelectedRows", "read_rows_total", "Rows read from tables.", true, float64(totals.ReadRows)},
		{"SelectedBytes", "read_bytes_total", "Bytes read from tables.", true, float64(totals.ReadBytes)},
		{"InsertedRows", "written_rows_total", "Rows exported.", true, float64(totals.WrittenRows)},
		{"InsertedBytes", "written_bytes_total", "Bytes exported.", true, float64(totals.WrittenBytes)},
		{"ResultRows", "result_rows_total", "Rows sent to clients.", true, float64(totals.ResultRows)},
	}
}
