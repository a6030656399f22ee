package report

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"metewand/exec/report/markup"
	"metewand/exec/report/plot"
	"metewand/rules/record"
	"metewand/rules/spell"
)

//go:embed page.css
var styleSheet markup.Trusted

//go:embed page.js
var script markup.Trusted

// A page is one attempt to write the report within some limits.
type page struct {
	markup.Writer
	limits    limits
	options   Options
	benchmark string
	rows      int
	figures   int
	cellShare float64 // of each table's cells, that fit
}

// write reports whether the page fits. It gives up early where it clearly will not.
func (p *page) write(sections []*section) bool {
	title := cmp.Or(p.benchmark, "Metewand")
	digest := sha256.Sum256([]byte(script))
	// The policy lets the browser itself refuse any request, and any script but ours.
	p.Printf(`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-%s'">
<meta name="viewport" content="width=device-width, initial-scale=1"><meta name="metewand-report" content="%d">
<title>%s: benchmark report</title><link rel="icon" href="data:,"><style>%s</style></head>
<body><header><h1>%s</h1>`, base64.StdEncoding.EncodeToString(digest[:]), record.Version, title, styleSheet, title)
	shown := first(sections, p.limits.sections)
	p.header(sections, shown)
	p.Printf("</header><main>\n")
	cells := 0
	for _, s := range shown {
		cells += s.tableCells()
	}
	p.cellShare = min(float64(p.limits.tableCells)/float64(cells), 1)
	for i, s := range shown {
		p.section(s, i)
		size := len(p.Markup())
		foreseen := size / (i + 1) * min(p.limits.illustrated, len(shown))
		if (size > mostBytes || i >= 5 && foreseen > 2*mostBytes) && p.limits != p.limits.reduced() {
			return false
		}
	}
	p.Printf("</main><footer>Made by <code>metewand report</code> from %s. <code>metewand export</code> gives them all.</footer>\n<script>%s</script></body></html>\n",
		spell.Count(p.rows, "row"), script)
	return true
}

func (p *page) header(sections, shown []*section) {
	if len(sections) == 0 {
		p.Printf(`<p class="lede">There are no results yet. Run <code>metewand build</code>, and make this report again.</p>`)
	}
	for _, name := range slices.Sorted(maps.Keys(p.options.Pending)) {
		if pending := p.options.Pending[name]; pending > 0 {
			p.Printf(`<p class="warning">The experiment %s is incomplete, with %s pending. <code>metewand build</code> goes on with it.</p>`, name, spell.Count(pending, "slot"))
		}
	}
	p.note(thinned(len(shown), len(sections), "sections", "the first; name the others as targets"))
	if len(shown) < 2 {
		return
	}
	p.Printf(`<nav class="scroll"><table><thead><tr><th>Experiment<th>Measured on<th>Outcome<th>Slots<tbody>`)
	for i, s := range shown {
		all := s.outcomes()
		p.Printf(`<tr><td><a href="#section-%d">%s</a><td>%s<td>%s<td>%s`, i, s.experiment, s.setting, s.headline(), all.chips())
	}
	p.Printf(`</table></nav>`)
}

func (p *page) section(s *section, number int) {
	p.Printf(`<section id="section-%d"><h2>%s <small>%s</small></h2>`, number, s.experiment, s.setting)
	p.overview(s)
	if number < p.limits.illustrated {
		p.illustrate(s)
	} else {
		p.note("Thinned: this page has no room for more figures. For these, run: metewand report //experiments:" + s.experiment)
	}
	p.table(s)
	p.provenance(s)
	p.Printf("</section>\n")
}

func (p *page) illustrate(s *section) {
	metrics := s.varying()
	drawn := first(metrics, p.limits.metrics)
	p.note(thinned(len(drawn), len(metrics), "metrics", "in figures; the table has more"))
	d := &drawing{section: s, limits: p.limits, metrics: drawn}
	p.topic("Convergence", d.convergence())
	p.topic("Times", d.times())
	p.topic("Metrics", d.pooledMetrics())
	p.topic("Scaling", d.scaling())
	p.topic("Metrics against time", d.tradeOffs())
	p.topic("Performance profile", d.performanceProfile())
}

func (p *page) note(text string) {
	if text != "" {
		p.Printf(`<p class="note">%s</p>`, text)
	}
}

// A drawing makes the figures of one section.
type drawing struct {
	*section
	limits  limits
	metrics []string // those worth a figure
}

type figure struct {
	kind, title, caption string
	// contents tells apart the parts of a long figure.
	contents string
	svg      markup.Trusted
	// folded figures are a click away.
	folded bool
}

func (d *drawing) heading(title string) plot.Heading {
	return plot.Heading{Title: title, Subtitle: fmt.Sprint(d.experiment, " · ", d.setting)}
}

func (p *page) topic(title string, figures []figure) {
	if len(figures) == 0 {
		return
	}
	p.Printf(`<h3>%s</h3>`, title)
	slices.SortStableFunc(figures, func(a, b figure) int { return lead(!a.folded, !b.folded) })
	// A long list of folded figures is itself folded.
	fold := slices.IndexFunc(figures, func(f figure) bool { return f.folded })
	long := fold >= 0 && len(figures)-fold > 5
	for i, f := range figures {
		p.figures++
		if long && i == fold {
			p.Printf(`<details><summary>%s</summary>`, spell.Count(len(figures)-fold, "more figure"))
		}
		if f.folded {
			p.Printf(`<details><summary>%s <small>%s</small></summary>`, f.title, f.contents)
		}
		p.Printf("<figure data-kind=\"%s\"><div class=\"scroll\">%s</div><figcaption>%s</figcaption></figure>\n", f.kind, f.svg, strings.TrimSpace(f.caption))
		if f.folded {
			p.Printf(`</details>`)
		}
	}
	if long {
		p.Printf(`</details>`)
	}
}
