package plot

import (
	"slices"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"

	"metewand/exec/report/markup"
)

// letterWidth follows DejaVu Sans, the widest font that a reader is likely to have.
func letterWidth(c rune) float64 {
	switch {
	case strings.ContainsRune("ijlI.,:;'| ", c):
		return 0.32 * fontSize
	case strings.ContainsRune("frt()[]-/", c):
		return 0.4 * fontSize
	case strings.ContainsRune("mMW@%…", c):
		return 0.98 * fontSize
	case strings.ContainsRune("w=+−×±<>#&", c):
		return 0.84 * fontSize
	case unicode.IsUpper(c):
		return 0.72 * fontSize
	case c > unicode.MaxLatin1 && runewidth.RuneWidth(c) > 1:
		return fontSize
	}
	return 0.63 * fontSize
}

func textWidth(text string) (width float64) {
	for _, c := range text {
		width += letterWidth(c)
	}
	return width
}

// fitting counts the letters, from the first, that fit in some room.
func fitting(letters []rune, room float64) int {
	for i, c := range letters {
		if room -= letterWidth(c); room < 0 {
			return i
		}
	}
	return len(letters)
}

// text writes one line. If it needs more room than there is, it loses its middle, and shows it under the pointer.
func (c *canvas) text(x, y float64, attributes markup.Trusted, text string, room float64) {
	c.Printf(`<text x="%.1f" y="%.1f" %s>`, x, y, attributes)
	if textWidth(text) > room {
		c.Printf(`<title>%s</title>`, runewidth.Truncate(text, 500, "…"))
		letters, backward, half := []rune(text), []rune(text), (room-letterWidth('…'))/2
		slices.Reverse(backward)
		text = string(letters[:fitting(letters, half)]) + "…" + string(letters[len(letters)-fitting(backward, half):])
	}
	c.Printf(`%s</text>`, text)
}

// wrap breaks a text in two where it is too long for one line.
func wrap(text string, room float64) []string {
	if letters := []rune(text); textWidth(text) > room {
		if at := strings.LastIndexByte(string(letters[:fitting(letters, room)]), ' '); at > 0 {
			return []string{text[:at], text[at+1:]}
		}
	}
	return []string{text}
}
