package report

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"metewand/rules/record"
)

// helpers are what a user does with the first table.
const helpers = `
	const table = document.querySelector(".results");
	const heads = [...table.querySelectorAll("th")];
	const at = (title) => heads.findIndex((head) => head.textContent === title);
	const column = (title) => [...table.querySelectorAll("tbody tr")].map((row) => row.cells[at(title)].textContent).join("|");
	const sort = (title) => heads[at(title)].firstChild.click();
	const type = (text) => { const box = table.querySelector("input"); box.value = text; box.dispatchEvent(new Event("input")); };
	const press = (text) => [...table.querySelectorAll("button")].find((button) => button.textContent === text).click();
	const shown = () => table.querySelector(".status").textContent;
	true`

func TestInABrowser(t *testing.T) {
	b := newBrowser(t)
	var opened []string
	open := func(rows ...[]*record.Row) {
		opened = append(opened, b.open("report.html", render(t, Options{}, rows...)))
	}

	// Numbers sort by value, whatever their units, and gaps come last.
	open(
		run{method: "m10", dataset: `"n":100`, metrics: `"loss":"Infinity"`}.repeated(900), run{method: "m9", dataset: `"n":100`, metrics: `"loss":-2`}.repeated(1200),
		run{method: "m1", dataset: `"n":1000`, failure: record.Timeout}.repeated(5), run{method: "m2", dataset: `"n":1000`, metrics: `"loss":1e-9`}.repeated(0.95))
	b.expect(helpers, "true")
	b.expect(`sort("Median"); column("Median")`, "950 µs|900 ms|1.20 s|")
	b.expect(`sort("Median"); column("Median")`, "1.20 s|900 ms|950 µs|")
	b.expect(`sort("loss"); column("loss")`, "−2|1e−9|∞|")
	b.expect(`sort("Method"); column("Method")`, "m1|m2|m9|m10")
	b.expect(`type("n=100"); column("Method")`, "m9|m10")
	b.expect(`type("N=1000 -fail"); column("Method")`, "m2")
	b.expect(`type("(nothing"); shown()`, "No line matches")

	// A long table comes in pages, and is sorted and filtered whole.
	open(grid(1, 30, 50, 1))
	b.expect(helpers, "true")
	b.expect(`press("Next"); shown()`, "26–50 of 1,500")
	b.expect(`type("method-49 n=500 noise=1"); column("Configuration")`, "data n=500 noise=1")
	b.expect(`document.documentElement.scrollWidth <= innerWidth`, "true")
	b.expect(`[...document.querySelectorAll("figure text:not([transform])")].filter((text) => {
		const box = text.getBBox(), frame = text.ownerSVGElement.viewBox.baseVal;
		return box.x < 0 || box.x + box.width > frame.width || box.y + box.height > frame.height;
	}).map((text) => text.textContent).join()`, "")

	open()
	b.expect(`document.querySelector(".lede").textContent.startsWith("There are no results")`, "true")

	// Text stays text, wherever it came from.
	const odd = `</script></title><img src=x><!-- "a" & 'b' %s ${c} 日本`
	quoted, err := json.Marshal(odd)
	check(t, err)
	var rows []*record.Row
	for i, method := range []string{"a", "b", "c"} {
		r := run{
			experiment: odd, method: method, label: odd + method + "\x00\u202e", platform: odd,
			dataset: fmt.Sprintf(`%s:%s`, quoted, quoted), metrics: fmt.Sprintf(`%s:%d`, quoted, i),
		}
		if method == "c" {
			r.failure, r.message = record.WorkerError, odd
		}
		rows = append(rows, r.repeated(4, 5)...)
	}
	for _, row := range rows {
		row.Benchmark, row.Packages = odd, map[string]string{odd: odd}
	}
	open(rows)
	b.expect(helpers, "true")
	b.expect(`document.querySelectorAll("img, script").length`, "2")
	b.expect(`document.title`, odd+": benchmark report")
	b.expect(`document.querySelector(".message").firstChild.textContent`, odd)
	b.expect(`column("Method").split("|")[0]`, odd+"a\ufffd")

	// A saved figure opens by itself.
	downloads := t.TempDir()
	b.call("Browser.setDownloadBehavior", object{"behavior": "allowAndName", "downloadPath": downloads, "eventsEnabled": true}, nil)
	b.expect(`[...document.querySelectorAll("figure")].every((figure) => figure.querySelector("button"))`, "true")
	b.expect(`document.querySelector("figure button").click(); true`, "true")
	var download struct{ GUID, SuggestedFilename string }
	check(t, json.Unmarshal(b.await("Browser.downloadWillBegin", ""), &download))
	b.await("Browser.downloadProgress", `"completed"`)
	if !strings.HasSuffix(download.SuggestedFilename, "-Time-by-method.svg") {
		t.Errorf("the figure is saved as %s", download.SuggestedFilename)
	}
	saved, err := os.ReadFile(filepath.Join(downloads, download.GUID))
	check(t, err)
	wellFormed(t, string(saved))
	opened = append(opened, b.open("figure.svg", string(saved)))
	b.expect(`document.documentElement instanceof SVGSVGElement && getComputedStyle(document.querySelector(".dots")).stroke`, "rgb(0, 114, 178)")
	b.quiet(opened...)
}
