package decode

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A sighting is the first cell of some sort, for a message to point at.
type sighting struct {
	line int
	text string
}

func (s *sighting) see(line int, text string) {
	if s.line == 0 {
		*s = sighting{line, strings.Clone(text[:min(len(text), 160)])}
	}
}

func (s sighting) seen() bool { return s.line > 0 }

type columnKind uint8

const (
	textColumn columnKind = iota
	integerColumn
	floatColumn
	booleanColumn
	unnamedEmptyColumn // left by a delimiter at the end of each line
)

// A column gathers what its cells look like, and then settles their type.
type column struct {
	name     string
	declared bool // as text
	kind     columnKind

	numbers, booleans, words, dressed, missing int

	point, comma sighting // numbers that are valid with that decimal mark alone
	twoWays      sighting // such as 1,500
	pointTwoWays sighting // such as 1.500
	word         sighting
	huge         sighting // an integer that a double would round
	padded       sighting
	maybeMissing sighting
	missingWords wordSet

	wordsDiffer, bareWords bool
	fraction, overflows    bool
	grouped                bool // beyond doubt, as 1,234.5 is
}

func (c *column) observe(line int, cell cell, options *Options) {
	text := strings.TrimSpace(cell.text)
	if text == "" || slices.Contains(options.MissingValues, text) {
		c.missing++
		return
	}
	point, comma := spellings(text)
	if point.valid || comma.valid {
		c.observeNumber(line, text, point, comma)
		return
	}
	word := missingWord(text)
	switch {
	case c.declared:
		c.words++
	case word != 0 && options.MissingValues == nil:
		c.missingWords, c.missing = c.missingWords|word, c.missing+1
		if !cell.quoted {
			c.maybeMissing.see(line, text)
		}
	case strings.EqualFold(text, "nan") && c.words == 0:
		c.missing++
	case isBoolean(text):
		c.booleans++
	default:
		if c.dressed == c.words && isDressedNumber(text) {
			c.dressed++
		}
		c.word.see(line, text)
		c.words, c.wordsDiffer, c.bareWords = c.words+1, c.wordsDiffer || text != c.word.text, c.bareWords || !cell.quoted
	}
}

func (c *column) observeNumber(line int, text string, point, comma spelling) {
	c.numbers++
	s := point
	switch {
	case !comma.valid:
		c.point.see(line, text)
		c.grouped = c.grouped || point.grouped
	case !point.valid:
		s = comma
		c.comma.see(line, text)
		c.grouped = c.grouped || comma.grouped
	case point.grouped:
		c.twoWays.see(line, text)
		return
	case comma.grouped:
		c.pointTwoWays.see(line, text)
		return
	}
	c.fraction = c.fraction || s.fraction
	if s.padded && !s.fraction {
		c.padded.see(line, text)
	}
	if !s.fraction && len(text) > 15 {
		mark := byte('.')
		if !point.valid {
			mark = ','
		}
		plain, _ := spell(nil, text, mark)
		number, err := strconv.ParseInt(string(plain), 10, 64)
		if c.overflows = c.overflows || err != nil; math.Abs(float64(number)) >= 1<<53 {
			c.huge.see(line, text)
		}
	}
}

func (c *column) fault(at sighting, hint, format string) error {
	return fault(at.line, hint, "in the column %.60q, %s", c.name, fmt.Sprintf(format, at.text))
}

func (c *column) asText() string { return fmt.Sprintf("text-columns: [%.60q]", c.name) }

// classify tells numbers from text, and refuses a column that is some of each.
func (c *column) classify() error {
	others := c.words + c.booleans
	switch {
	case c.declared:
	case c.words > 0 && c.dressed == c.words:
		return c.fault(c.word, "save plain numbers, or keep the text with "+c.asText(), "%.40q is a formatted number")
	case c.words > 0 && c.numbers+c.booleans > 0 && (c.numbers+c.booleans >= c.words || !c.wordsDiffer):
		hint := fmt.Sprintf("mend it, or set missing-values: [%.40q] or %s, or skip-rows if it is in a header", c.word.text, c.asText())
		if c.numbers == 0 {
			return c.fault(c.word, hint, "%.40q stands among true and false")
		}
		return c.fault(c.word, hint, "%.40q stands among numbers")
	case c.words == 0 && c.numbers == 0 && c.booleans > 0:
		c.kind = booleanColumn
	case others > 0, c.padded.seen() && !c.fraction && !c.twoWays.seen() && !c.pointTwoWays.seen():
	default:
		c.kind = floatColumn
	}
	return nil
}

// refine makes a column of numbers one of integers where it can be, given the decimal mark.
func (c *column) refine(mark byte) error {
	marked := c.pointTwoWays
	if mark == ',' {
		marked = c.twoWays
	}
	switch {
	case c.fraction || marked.seen():
	case c.missing == 0 && !c.overflows:
		c.kind = integerColumn
	case c.huge.seen():
		return c.fault(c.huge, "keep its digits with "+c.asText(), "%.40q would be rounded")
	}
	return nil
}

// decimalMark settles the table's decimal mark from its columns of numbers.
func (d *decoder) decimalMark(columns []*column, delimiter string) (byte, error) {
	find := func(of func(*column) sighting) (*column, sighting) {
		for _, c := range columns {
			if of(c).seen() {
				return c, of(c)
			}
		}
		return nil, sighting{}
	}
	pointColumn, point := find(func(c *column) sighting { return c.point })
	commaColumn, comma := find(func(c *column) sighting { return c.comma })
	declared := cmp.Or(d.Decimal, map[string]string{",": ".", ".": ","}[d.Thousands])
	switch {
	case declared == "." && comma.seen():
		return 0, commaColumn.fault(comma, "change decimal, or set "+commaColumn.asText(), `%.40q is not a number with the decimal mark "."`)
	case declared == "," && point.seen():
		return 0, pointColumn.fault(point, "change decimal, or set "+pointColumn.asText(), `%.40q is not a number with the decimal mark ","`)
	case declared != "":
		return declared[0], nil
	case point.seen() && comma.seen():
		return 0, commaColumn.fault(comma, "use one decimal mark, or set "+commaColumn.asText(),
			"%.40q has a decimal comma, but line "+strconv.Itoa(point.line)+" has a decimal point")
	}
	// A mark is taken for a thousands separator only where some number proves that there are any.
	grouped := slices.ContainsFunc(columns, func(c *column) bool { return c.grouped })
	const hint = `set decimal to "." or ","`
	if c, at := find(func(c *column) sighting { return c.twoWays }); at.seen() && !comma.seen() && !grouped {
		return 0, c.fault(at, hint, "the comma in %.40q could mark decimals or thousands")
	}
	if c, at := find(func(c *column) sighting { return c.pointTwoWays }); at.seen() && !point.seen() && !grouped && (comma.seen() || delimiter != ",") {
		return 0, c.fault(at, hint, "the point in %.40q could mark decimals or thousands")
	}
	if comma.seen() {
		d.note(`decimal: ","`)
		return ',', nil
	}
	return '.', nil
}

// missingWords settles which words mean missing. One that does among numbers does
// everywhere, but among words alone NA may be Namibia, unless R's quoting shows that it is not.
func (d *decoder) missingWords(columns []*column) (wordSet, error) {
	var known wordSet
	for _, c := range columns {
		if c.kind != textColumn || c.maybeMissing.seen() && !c.bareWords {
			known |= c.missingWords
		}
	}
	for _, c := range columns {
		if at := c.maybeMissing; at.seen() && known&missingWord(at.text) == 0 {
			hint := fmt.Sprintf("set missing-values: [%q] if it is missing, or missing-values: [] if it is text", at.text)
			return 0, c.fault(at, hint, "%q could be text or a missing value")
		}
	}
	if known != 0 {
		d.note("missing-values: %s", strings.ReplaceAll(fmt.Sprintf("%q", known.words()), " ", ", "))
	}
	return known, nil
}
