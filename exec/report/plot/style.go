package plot

import "metewand/exec/report/markup"

// A Style is the look of one method. The first 64 differ in colour or marker, so
// neither colour vision nor a colour printer is needed to tell them apart.
type Style int

// Muted is the style of what is drawn only as context.
const Muted Style = -1

const (
	ink   = "#1f2328"
	faint = "#59636e"
	rule  = "#8c959f"
	grid  = "#e8ebee"
	alarm = "#a8200d"
)

// colours is the palette of Okabe and Ito, with Tol's indigo for the yellow that white paper swallows.
var colours = [...]string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#332288", "#56b4e9", "#222222"}

// markers are paths that start at their centre.
var markers = [...]markup.Trusted{
	"m-3.6 0a3.6 3.6 0 1 0 7.2 0a3.6 3.6 0 1 0-7.2 0z",
	"m-3.2-3.2h6.4v6.4h-6.4z",
	"m0-4.6l4.3 7.6h-8.6z",
	"m0-4.6l4.6 4.6l-4.6 4.6l-4.6-4.6z",
	"m0 4.6l4.3-7.6h-8.6z",
	"m-1.6-4.4h3.2v2.8h2.8v3.2h-2.8v2.8h-3.2v-2.8h-2.8v-3.2h2.8z",
	"m4.6 0l-7.6 4.3v-8.6z",
	"m-4.6 0l7.6 4.3v-8.6z",
}

var dashes = [...]string{"none", "6 3", "2 2.5", "8 3 2 3"}

func (s Style) colour() string {
	if s == Muted {
		return "#c4cad1"
	}
	return colours[int(s)%len(colours)]
}

func (s Style) round() int { return max(int(s), 0) / len(colours) }

func (s Style) marker() markup.Trusted { return markers[(max(int(s), 0)+s.round())%len(markers)] }

func (s Style) dash() string { return dashes[s.round()%len(dashes)] }

// Swatch returns the marker as a picture to set in text.
func (s Style) Swatch() markup.Trusted {
	return markup.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" class="swatch" viewBox="-6 -6 12 12" aria-hidden="true"><path d="M0 0%s" fill="%s"/></svg>`, s.marker(), s.colour())
}
