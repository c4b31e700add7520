//go:build services

package services

import (
	"context"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"floegate/tests/harness"
)

var screenshots = flag.String("screenshots", "", "`folder` to save the console's screenshots in")

type browser struct {
	*testing.T
	ctx context.Context
}

func (b browser) evaluate(script string) string {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String((() => {"+script+"})())"))
	harness.Check(b, err)
	return value
}

func (b browser) await(condition string) {
	b.Helper()
	harness.Eventually(b, condition, func() bool { return b.evaluate("return Boolean("+condition+")") == "true" })
}

func (b browser) click(selector string) {
	b.Helper()
	harness.Check(b, chromedp.Do(b.ctx, chromedp.Click(chromedp.CSS(selector))))
}

func (b browser) start(sql string) {
	quoted, _ := json.Marshal(sql)
	b.evaluate("editor.value = " + string(quoted))
	b.click("#run")
}

func (b browser) run(sql, status string) {
	b.Helper()
	b.start(sql)
	b.await(`document.getElementById("status").textContent.startsWith("` + status + `")`)
}

func (b browser) photograph(name string) {
	picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	if harness.Check(b, err); *screenshots != "" {
		harness.WriteFile(b, filepath.Join(*screenshots, name+".png"), picture)
	}
}

func TestConsole(t *testing.T) {
	harness.Debian(t, "chromium")
	node := harness.Start(t, 3, "definitions: [\"CREATE TABLE events ENGINE = IcebergLocal('events')\"]")[0]
	ctx, stop := chromedp.NewExecAllocator(t.Context(), append(chromedp.DefaultExecAllocatorOptions[:], chromedp.WindowSize(1280, 860),
		chromedp.Flag("no-sandbox", os.Getuid() == 0), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	defer stop()
	ctx, closeTab := chromedp.NewContext(ctx)
	defer closeTab()
	b := browser{t, ctx}
	harness.Check(t, chromedp.Do(ctx, chromedp.Navigate("http://"+node.HTTP+"/play")))
	b.await(`schema.textContent.includes("events")`)
	b.click("#schema details details summary")
	b.await(`schema.textContent.includes("event_id")`)

	harness.Check(t, chromedp.Do(ctx, chromedp.SendKeys(chromedp.CSS("#editor"), "SELECT event_i")))
	b.photograph("completion")
	harness.Check(t, chromedp.Do(ctx, chromedp.SendKeys(chromedp.CSS("#editor"), "\t")))
	b.await(`editor.value === "SELECT event_id"`)

	b.run("SELECT toStartOfInterval(ts, INTERVAL 3 HOUR) AS time,\n       countIf(device = 'phone') AS phones, countIf(device = 'desktop') AS desktops\n"+
		"FROM events\nGROUP BY time ORDER BY time\nSETTINGS object_storage_cluster = 'swarm'", "48 rows")
	b.await(`!fragments.hidden && fragments.textContent.includes("node3")`)
	b.click("#line")
	b.await(`chart.querySelectorAll("polyline").length === 2`)
	b.photograph("console")
	b.click("#bar")
	b.await(`chart.querySelectorAll("rect").length === 96`)
	b.photograph("bars")
	b.click("#table")

	b.run("SELECT number, '<img src=x onerror=alert(1)>' AS `<b>`, NULL AS nothing FROM numbers(100000)", "100,000 rows")
	b.evaluate("grid.scrollTop = grid.scrollHeight")
	b.await(`grid.textContent.includes("99999<img") && !grid.querySelector("img, b") && grid.querySelectorAll("[role=row]").length < 200`)
	b.photograph("grid")

	b.run(`SELECT '=1+1' AS a, -2 AS b, 'x"\ny' AS c, NULL AS d`, "1 row")
	b.evaluate(`HTMLAnchorElement.prototype.click = () => {}; URL.createObjectURL = (file) => file.text().then((text) => (window.saved = text))`)
	b.click("#download")
	b.await(`window.saved === '"a","b","c","d"\r\n"\'=1+1",-2,"x""\ny",\r\n'`)

	b.run("SELECT number, throwIf(number = 300000) FROM system.numbers", "Failed")
	b.await(`error.textContent.startsWith("Code: 395")`)

	b.start("SELECT sum(number) FROM numbers(1000000000000000)")
	b.await(`progress.value > 0`)
	b.click("#cancel")
	harness.Eventually(t, "the query to end", func() bool { return node.Query(t, "SELECT count() FROM system.processes") == "1" })
}
