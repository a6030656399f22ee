package decode

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Format is a way to read a dataset's file.
type Format string

// The formats. All but Raw may be compressed with gzip or bzip2.
const (
	JSON   Format = "json"
	NPY    Format = "npy"
	NPZ    Format = "npz"
	LibSVM Format = "libsvm"
	CSV    Format = "csv"
	TSV    Format = "tsv"
	Raw    Format = "raw"
)

// Formats lists the values of the manifest's format key.
func Formats() []Format { return []Format{JSON, NPY, NPZ, LibSVM, CSV, TSV, Raw} }

// FormatOf returns the format that a file's name, or a URL's path, implies.
func FormatOf(name string) (Format, bool) {
	name = strings.ToLower(name)
	if extension := path.Ext(name); extension == ".gz" || extension == ".bz2" {
		name = strings.TrimSuffix(name, extension)
	}
	switch format := Format(strings.TrimPrefix(path.Ext(name), ".")); format {
	case JSON, NPY, NPZ, LibSVM, CSV, TSV:
		return format, true
	case "svm", "svmlight":
		return LibSVM, true
	case "tab":
		return TSV, true
	}
	return "", false
}

// Options say how to read a file. What is left unset is inferred. The JSON names
// are the manifest's keys, and the JSON form is fit to enter an action key.
type Options struct {
	Format Format `json:"format"`

	Encoding string `json:"encoding,omitempty"` // of json, libsvm, csv and tsv

	Delimiter     string   `json:"delimiter,omitempty"`
	Decimal       string   `json:"decimal,omitempty"`
	Thousands     string   `json:"thousands,omitempty"`
	SkipRows      *int     `json:"skip-rows,omitempty"` // lines above the header
	Header        *bool    `json:"header,omitempty"`
	MissingValues []string `json:"missing-values,omitzero"` // nil infers; empty means only empty cells
	TextColumns   []string `json:"text-columns,omitempty"`

	Features   int  `json:"features,omitempty"`    // the columns of libsvm's X
	FirstIndex *int `json:"first-index,omitempty"` // 0 or 1
}

// A Problem is an option that cannot work.
type Problem struct {
	Key     string // in the manifest
	Message string
}

// Problems checks the options without reading any data.
func (o Options) Problems() []Problem {
	if !slices.Contains(Formats(), o.Format) {
		return []Problem{{"format", fmt.Sprintf("the format %q is not one of %v", o.Format, Formats())}}
	}
	table, libsvm := []Format{CSV, TSV}, []Format{LibSVM}
	var problems []Problem
	for _, key := range []struct {
		name    string
		set     bool
		formats []Format
		valid   bool
		want    string
	}{
		{"encoding", o.Encoding != "", []Format{JSON, LibSVM, CSV, TSV}, encodingNamed(o.Encoding) != nil,
			"the name of a text encoding, such as utf-8, utf-16le, windows-1252 or shift_jis"},
		{"delimiter", o.Delimiter != "", table, isDelimiter(o.Delimiter), `one character, such as ";" or "\t", that is no letter, digit or quote`},
		{"decimal", o.Decimal != "", table, o.Decimal == "." || o.Decimal == ",", `"." or ","`},
		{"thousands", o.Thousands != "", table, slices.Contains([]string{",", ".", " ", "'"}, o.Thousands) && o.Thousands != o.Decimal,
			`",", ".", " " or "'", and not the same as decimal`},
		{"skip-rows", o.SkipRows != nil, table, o.SkipRows == nil || *o.SkipRows >= 0, "0 or more"},
		{"header", o.Header != nil, table, true, ""},
		{"missing-values", o.MissingValues != nil, table, true, ""},
		{"text-columns", o.TextColumns != nil, table, true, ""},
		{"features", o.Features != 0, libsvm, o.Features > 0, "1 or more"},
		{"first-index", o.FirstIndex != nil, libsvm, o.FirstIndex == nil || *o.FirstIndex == 0 || *o.FirstIndex == 1, "0 or 1"},
	} {
		switch {
		case !key.set:
		case !slices.Contains(key.formats, o.Format):
			problems = append(problems, Problem{key.name, fmt.Sprintf("%s does not apply to the format %s", key.name, o.Format)})
		case !key.valid:
			problems = append(problems, Problem{key.name, key.name + " must be " + key.want})
		}
	}
	return problems
}

func isDelimiter(text string) bool {
	r, size := utf8.DecodeRuneInString(text)
	return size == len(text) && r != utf8.RuneError && !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("\"\r\n\x00", r)
}
