package ch2es

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"floegate/exec/types"
)

const maxLine = 100 << 20

// eachRow calls visit with each JSON object from that line on. Lines count from 1.
func eachRow(input io.Reader, firstLine int64, visit func(row []byte, line int64) error) error {
	lines := bufio.NewScanner(input)
	lines.Buffer(make([]byte, 256<<10), maxLine)
	line := int64(1)
	for ; lines.Scan(); line++ {
		row := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		if len(row) == 0 || line < firstLine || string(row) == "__exception__" {
			continue
		}
		if row[0] != '{' || !gjson.ValidBytes(row) {
			for more := 0; more < 2 && !bytes.Contains(row, []byte("DB::Exception")) && lines.Scan(); more++ {
				if bytes.Contains(lines.Bytes(), []byte("DB::Exception")) {
					row = lines.Bytes()
				}
			}
			return cmp.Or(exceptionIn(row), lines.Err(), fmt.Errorf("line %d is not a JSON object, in UTF-8 and on one line", line))
		}
		if bytes.HasPrefix(row, []byte(`{"exception": "Code: `)) { // how some versions of ClickHouse end a failed result
			return exceptionIn(row)
		}
		if err := visit(row, line); err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("line %d: %w", line, err)
	}
	return nil
}

func exceptionIn(line []byte) error {
	if at := bytes.Index(line, []byte("Code: ")); at >= 0 {
		return fmt.Errorf("the query failed: %.1000s", line[at:])
	}
	return nil
}

func (r *run) readLines(input io.Reader, firstLine, done int64) error {
	return eachRow(input, max(firstLine, done+1), func(row []byte, line int64) error {
		return r.add(bytes.ReplaceAll(row, []byte("\r"), nil), strconv.FormatInt(line, 10), line)
	})
}

func (r *run) readStdin(done int64) error { return r.readLines(r.stdin, r.StdinLine, done) }

func (r *run) readFile(done int64) error {
	file, err := os.Open(r.File)
	if err != nil {
		return err
	}
	defer file.Close()
	return r.readLines(file, r.FileLine, done)
}

// patientBody ends a response when a read takes too long. The whole of a streamed range may take any time.
type patientBody struct {
	io.Reader
	timer    *time.Timer
	patience time.Duration
}

func (b patientBody) Read(buffer []byte) (int, error) {
	b.timer.Reset(b.patience)
	defer b.timer.Stop()
	return b.Reader.Read(buffer)
}

func (r *run) query(sql string, read func(io.Reader) error) error {
	server := r.ClickHouse
	patience := time.Duration(max(server.TimeoutSeconds, 1)) * time.Second
	ctx, cancel := context.WithCancelCause(r.ctx)
	defer cancel(nil)
	timer := time.AfterFunc(patience, func() { cancel(fmt.Errorf("no answer within --ch-query-timeout, %s", patience)) })
	defer timer.Stop()
	address := server.url() + "/?" + url.Values{"database": {r.Database}}.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(sql))
	if err != nil {
		return err
	}
	if server.User != "" || server.Password != "" {
		request.SetBasicAuth(cmp.Or(server.User, "default"), server.Password)
	}
	dialer := net.Dialer{Timeout: time.Duration(r.ConnectSeconds) * time.Second}
	response, err := (&http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return fmt.Errorf("cannot query %s: %w", server.url(), err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		reason, _ := io.ReadAll(io.LimitReader(response.Body, 2000))
		return fmt.Errorf("%s answered %s: %s", server.url(), response.Status, bytes.TrimSpace(reason))
	}
	return read(patientBody{response.Body, timer, patience})
}

// selection is the query's start. The flags are SQL, as they were for ch2es.
func (r *run) selection(conditions ...string) string {
	from := r.Database + "." + r.Table
	if strings.ContainsAny(r.Table, "(") { // a table function
		from = r.Table
	}
	if r.Condition != "" {
		conditions = append(conditions, "("+r.Condition+"\n)")
	}
	if conditions == nil {
		return "SELECT " + r.Fields + " FROM " + from
	}
	return "SELECT " + r.Fields + " FROM " + from + " WHERE " + strings.Join(conditions, " AND ")
}

// readOffsets reads its whole range with one query, since pages of an order with ties lose and repeat rows.
func (r *run) readOffsets(done int64) error {
	var keys []string
	if r.Order != "" {
		keys = []string{r.Order}
	}
	if r.Checkpoint != "" { // with every column in the order, rows that tie are the same, so the job can resume
		err := r.query(r.selection("0")+" FORMAT JSON", func(body io.Reader) error {
			header, err := io.ReadAll(body)
			for _, name := range gjson.GetBytes(header, "meta.#.name").Array() {
				keys = append(keys, types.QuoteName(name.Str))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	sql, from := r.selection(), r.Offset+done
	if keys != nil {
		sql += " ORDER BY " + strings.Join(keys, ", ")
	}
	end := cmp.Or(r.MaxOffset, math.MaxInt64/2)
	if from >= end {
		return nil
	}
	if from > 0 || r.MaxOffset > 0 {
		sql += fmt.Sprintf(" LIMIT %d, %d", from, end-from)
	}
	return r.query(sql+" FORMAT JSONEachRow", func(body io.Reader) error {
		return eachRow(body, 1, func(row []byte, _ int64) error {
			done++
			return r.add(row, strconv.FormatInt(done, 10), done)
		})
	})
}

// readWindows reads each second from the least to the greatest exactly once. A window's rows come in any order, so an id
// is made of a row's digest and how many like it came before.
func (r *run) readWindows(window int64) error {
	step := cmp.Or(r.TimeStep, r.MaxTime-r.MinTime+1)
	for ; r.MinTime+window*step <= r.MaxTime; window++ {
		from, seen := r.MinTime+window*step, map[xxh3.Uint128]int{}
		within := fmt.Sprintf("toUnixTimestamp(%s) BETWEEN %d AND %d", r.TimeField, from, min(from+step-1, r.MaxTime))
		err := r.query(r.selection(within)+" FORMAT JSONEachRow", func(body io.Reader) error {
			return eachRow(body, 1, func(row []byte, _ int64) error {
				if r.IDField != "" {
					return r.add(row, "", window)
				}
				digest := xxh3.Hash128(row)
				seen[digest]++
				return r.add(row, fmt.Sprintf("%d-%x-%d", window, digest.Bytes(), seen[digest]), window)
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}
