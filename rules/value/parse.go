package value

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// Parse validates the text of a value and returns all of it. The headers of the
// .npy files that it cites are checked in files, which may be nil if there are none.
func Parse(data []byte, files fs.FS) (Value, error) {
	p := parser{scanner: scanner{buf: data}, files: files}
	return p.document()
}

// Read is [Parse] for the data.json in files, as a stream. Past some 50,000
// nodes it abridges: a list then keeps only its least and greatest numbers and
// the elements that differ in structure from those before, and sets Omitted.
func Read(files fs.FS) (v Value, err error) {
	file, err := files.Open(DataFile)
	if errors.Is(err, fs.ErrNotExist) {
		return Value{}, &Error{Message: "the value has no " + DataFile}
	} else if err != nil {
		return Value{}, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	p := parser{scanner: scanStream(file), files: files, abridge: true}
	return p.document()
}

type parser struct {
	scanner
	files   fs.FS
	abridge bool
	held    int // the weight of what has been kept, in nodes
}

func (p *parser) document() (Value, error) {
	v, err := p.value(false)
	if err == nil {
		err = p.end()
	}
	return v, err
}

// value reads any value. A list that is positional is part of a tag's structure,
// where an element that resembles its neighbours still counts.
func (p *parser) value(positional bool) (Value, error) {
	p.held++
	switch p.peek() {
	case '{':
		return p.mapping()
	case '[':
		return p.list(positional)
	case '"':
		text, omitted, err := p.string(p.stringLimit())
		p.held += len(text) / nodeBytes
		return Value{Kind: String, Text: text, Omitted: omitted}, err
	}
	word, kind, number, err := p.word()
	switch kind {
	case Boolean:
		return Value{Kind: kind, Bool: number == 1}, err
	case Integer:
		p.held += len(word) / nodeBytes
		return Value{Kind: kind, Number: number, Text: string(word)}, err
	}
	return Value{Kind: kind, Number: number}, err
}

func (p *parser) list(positional bool) (Value, error) {
	list := Value{Kind: List}
	var seen *sampler
	err := p.each(']', func(index int) error {
		before := p.held
		item, err := p.value(false)
		if err != nil {
			return within(err, "["+strconv.Itoa(index)+"]")
		}
		if !p.abridge || p.held <= softNodes || positional && p.keepsPosition(index, item) {
			list.Items = append(list.Items, item)
			return nil
		}
		if seen == nil {
			seen = &sampler{}
		}
		if !seen.offer(&list, item, p.held <= hardNodes || index == 0) {
			list.Omitted, p.held = list.Omitted+1, before
		}
		return nil
	})
	return list, err
}

func (p *parser) mapping() (Value, error) {
	mapping := Value{Kind: Mapping, Keys: make([]string, 0, 1), Items: make([]Value, 0, 1)}
	err := p.each('}', func(index int) error {
		before := p.held
		key, err := p.key()
		if err != nil {
			return err
		}
		if index == 0 && key == tagKey {
			mapping.Keys, mapping.Items = make([]string, 0, 5), make([]Value, 0, 5)
		}
		p.held += len(key) / nodeBytes
		item, err := p.value(key == "shape" || key == "columns")
		if err != nil {
			return within(err, key)
		}
		if p.keepsMember(index, key) {
			mapping.Keys, mapping.Items = append(mapping.Keys, key), append(mapping.Items, item)
		} else {
			mapping.Omitted, p.held = mapping.Omitted+1, before
		}
		return nil
	})
	if err != nil {
		return Value{}, err
	}
	return p.interpret(mapping)
}

// interpret turns an object, as written, into a mapping or what its tag stands for.
func (p *parser) interpret(object Value) (Value, error) {
	tagged := slices.Contains(object.Keys, tagKey)
	for i, key := range object.Keys {
		if !tagged && resemblesTag(key) {
			object.Keys[i] = key[1:]
		}
	}
	if !slices.IsSorted(object.Keys) {
		sort.Sort(byKey(object))
	}
	for i := 1; i < len(object.Keys); i++ {
		if object.Keys[i] == object.Keys[i-1] {
			return Value{}, p.repeated(object.Keys[i])
		}
	}
	if tagged {
		return p.tag(object)
	}
	return object, nil
}

func (s *scanner) repeated(key string) error {
	return s.errorf("the key %.80q is repeated in the object that ends here", key)
}

func resemblesTag(key string) bool {
	return strings.HasSuffix(key, tagKey) && strings.TrimLeft(key, "$") == tagKey[1:]
}

type byKey Value

func (m byKey) Len() int           { return len(m.Keys) }
func (m byKey) Less(i, j int) bool { return m.Keys[i] < m.Keys[j] }
func (m byKey) Swap(i, j int) {
	m.Keys[i], m.Keys[j] = m.Keys[j], m.Keys[i]
	m.Items[i], m.Items[j] = m.Items[j], m.Items[i]
}

// within puts a key, or an index in brackets, before the path of an *Error.
func within(err error, step string) error {
	if fault, ok := errors.AsType[*Error](err); ok {
		if quoted := fmt.Sprintf("%.80q", step); quoted[1:len(quoted)-1] != step || step == "" {
			step = quoted
		}
		if fault.Path != "" && fault.Path[0] != '[' {
			step += "."
		}
		fault.Path = step + fault.Path
	}
	return err
}

func (p *parser) stringLimit() int {
	switch {
	case !p.abridge:
		return math.MaxInt
	case p.held > hardNodes:
		return 256 // still enough for a file's name
	}
	return maxToken
}
