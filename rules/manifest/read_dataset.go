package manifest

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"metewand/rules/decode"
	"metewand/rules/manifest/document"
)

// mostAncestors bounds a chain of from:, along which identities and digests recurse.
const mostAncestors = 64

func (l *loader) datasetList(mapping *node) []*Dataset {
	list := l.datasets.read(l, "dataset", mapping, l.dataset)
	for _, dataset := range list {
		reference := l.datasets.sections[dataset.Name].get("from")
		parent := l.datasets.resolve(l, reference)
		if chain := parent.Lineage(); slices.Contains(chain, dataset) {
			l.fail(reference, "cycle", "start the chain with a dataset that has no from", "the datasets are made from each other: %.400s",
				strings.Join(append([]string{dataset.Name}, Names(chain)...), " → "))
		} else if len(chain) > mostAncestors {
			l.fail(reference, "limit", "merge some of the steps", "the chain of from is past the limit of %d datasets", mostAncestors)
		} else {
			dataset.From = parent
		}
	}
	return list
}

func (l *loader) dataset(entry document.Entry, what string) (*Dataset, *section) {
	s := l.section(entry.Value, entry.Key, what, datasetKeys)
	dataset := &Dataset{Parameters: Parameters{owner: what}}
	switch key := s.oneOf("file", "url"); {
	case key != "":
		s.refuse(generatedKeys, "to a dataset that is read from a "+key)
		dataset.Source = l.source(s, key)
	case !s.has("function") && !s.has("worker"):
		s.lacks("its origin", "add function: FILE.py:NAME, file: PATH, or url: with sha256:")
		dataset.Parameters.faulty = true
	default:
		s.refuse(storedKeys, "to a dataset that code makes")
		dataset.Worker, dataset.Parameters = l.worker(s), l.parameters(s)
	}
	return dataset, s
}

func (l *loader) source(s *section, key string) *Source {
	at, before := s.get(key), l.errors
	source := &Source{Pos: at.Position(), SHA256: l.sha256(s.get("sha256")), Options: l.decodeOptions(s)}
	name, ok := l.word(at, key)
	if !ok {
		return source
	}
	if key == "url" {
		s.require("sha256", "pin the download with what sha256sum prints for it")
		source.URL, name = name, l.urlPath(at)
	} else {
		source.File = path.Clean(name)
		info := l.anyPath(at, source.File)
		if source.Folder = info != nil && info.IsDir(); info != nil && !info.IsDir() && !info.Mode().IsRegular() {
			l.fail(at, "invalid_value", "save its content in a file", "%q is neither a regular file nor a folder", name)
		}
	}
	if l.errors == before {
		l.settleFormat(s, at, source, name)
	}
	return source
}

func (l *loader) urlPath(at *node) string {
	address, err := url.Parse(at.Text)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		l.fail(at, "invalid_value", "start it with https://, or use file: for a file on this machine", "the url is not an HTTP or HTTPS address")
		return ""
	}
	return address.Path
}

func (l *loader) settleFormat(s *section, at *node, source *Source, name string) {
	format := &source.Options.Format
	if source.Folder {
		if *format != "" && *format != decode.Raw {
			l.fail(s.get("format"), "conflict", "name a file in it, or remove format", "%q is a folder, so its format can only be raw", name)
		}
		s.refuse("sha256", "to a folder")
		*format = decode.Raw
	}
	if *format == "" {
		var known bool
		if *format, known = decode.FormatOf(name); !known {
			l.fail(at, "missing_key", "add format: with one of "+strings.Join(formatNames(), ", "), "the name %.200q does not tell the format", path.Base(name))
			return
		}
	}
	for _, problem := range source.Options.Problems() {
		l.fail(s.place(problem.Key), "invalid_value", "correct it, or remove it to have it inferred", "%s", problem.Message)
	}
}

func formatNames() (names []string) {
	for _, format := range decode.Formats() {
		names = append(names, string(format))
	}
	return names
}

func (l *loader) decodeOptions(s *section) (o decode.Options) {
	s.choice("format", (*string)(&o.Format), formatNames()...)
	s.word("encoding", &o.Encoding)
	for key, field := range map[string]*string{"delimiter": &o.Delimiter, "decimal": &o.Decimal, "thousands": &o.Thousands} {
		var given bool
		if *field, given = l.text(s.get(key), key); given && *field == "" {
			l.fail(s.get(key), "invalid_value", "give one character, or remove the key", "%s is empty", key)
		}
	}
	if o.Delimiter == `\t` { // as it reads outside double quotes
		o.Delimiter = "\t"
	}
	o.SkipRows, o.FirstIndex = s.optionalCount("skip-rows", 0), s.optionalCount("first-index", 0)
	s.count("features", &o.Features, 1)
	if header, given := l.boolean(s.get("header"), "header"); given {
		o.Header = &header
	}
	o.MissingValues, o.TextColumns = l.cells(s.get("missing-values"), "missing-values"), l.cells(s.get("text-columns"), "text-columns")
	return o
}

// cells reads a set of cells as they are written, so NULL and -999 need no quotes. It is nil only for an absent key.
func (l *loader) cells(at *node, what string) []string {
	if at == nil {
		return nil
	}
	cells := []string{}
	for _, item := range l.items(at, what) {
		if item.Kind != document.Null {
			l.text(item, "each entry of "+what)
		}
		cells = append(cells, item.Text)
	}
	slices.Sort(cells)
	return slices.Compact(cells)
}
