package program

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"metewand/exec/source"
	"metewand/exec/worker"
	"metewand/rules/record"
)

// maxSearched bounds how much of the end of a log is searched for the names of files.
const maxSearched = 4 << 10

// omitted returns the project's files and folders that a use missed only because they are not in the snapshot.
func (p *Program) omitted(use record.Use) []string {
	isFile, isFolder := p.project.Kind(use.Name)
	switch {
	case use.Kind == unlistedUse && isFile, use.Kind == unlistedFolderUse && isFolder && len(p.project.Match(use.Name)) > 0:
		return []string{use.Name}
	case use.Kind == unlistedMatchUse && slices.ContainsFunc(p.project.Match(use.Name), p.lacks):
		return []string{use.Name}
	case use.Kind == unlistedModuleUse:
		return slices.DeleteFunc(p.language.moduleFiles(use.Name), p.holds)
	default:
		return nil
	}
}

func (p *Program) holds(file string) bool {
	_, held := p.files[file]
	return held
}

func (p *Program) lacks(file string) bool { return !p.holds(file) && !p.isOutput(file) }

func (p *Program) holdsIn(folder string) bool {
	for file := range p.files {
		if strings.HasPrefix(file, folder+"/") {
			return true
		}
	}
	return false
}

// Amend adds to a worker's failure the `sources:` line that would give it the
// project's files that it missed. A worker that missed one and carried on has
// computed something other than its author saw, so that becomes a failure too.
func (p *Program) Amend(failure *record.Failure, observed *worker.Observed, log []byte) *record.Failure {
	// An error here comes again from Footprint, which can return it.
	missed, _ := p.omissions.Do(observed, func() (missed []string, err error) {
		uses, err := p.uses(context.Background(), observed)
		for _, use := range uses {
			if strings.HasPrefix(use.Kind, "unlisted") {
				missed = append(missed, p.omitted(use)...)
			}
		}
		return missed, err
	})
	if len(missed) == 0 && failure != nil && failure.Limit == 0 {
		missed = p.mentioned(failure.Message + "\n" + string(log[max(0, len(log)-maxSearched):]))
	}
	if len(missed) == 0 {
		return failure
	}
	if failure == nil {
		return &record.Failure{Cause: record.WorkerError, Message: p.hint(missed)}
	}
	amended := *failure
	amended.Message += "\n" + p.hint(missed)
	return &amended
}

// mentioned returns the unlisted files that a text names. It is all there is to go by where native code opened them.
func (p *Program) mentioned(text string) (files []string) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n'\"`‘’“”,;:()[]<>=", r) }) {
		word = strings.TrimRight(word, ".")
		if _, inStore := source.Within(p.resolver.cache.Dir(), word); inStore {
			word = p.longestProjectSuffix(word)
		}
		if file, found := p.projectFile(word); found && !p.holds(file) && !p.onlyCompiled(file) && strings.ContainsAny(word, "./") {
			files = append(files, file)
		} else if p.compiles() && isHeader(word) && !slices.ContainsFunc(p.project.Match("**/"+word), p.holds) {
			files = append(files, p.project.Match("**/"+word)...) // A compiler names it as #include does, without its folder.
		}
	}
	return files
}

func (p *Program) compiles() bool { return len(p.outputs) > 0 && p.worker.Compile == nil }

var isHeader = regexp.MustCompile(`^\w[\w/.-]*\.(h|hh|hpp|cuh|inc)$`).MatchString

// longestProjectSuffix maps a path in a worker's own folder to the project's file, or to "".
func (p *Program) longestProjectSuffix(path string) string {
	for found := true; found; {
		_, path, found = strings.Cut(path, string(filepath.Separator))
		if _, isFile := p.projectFile(path); isFile {
			return path
		}
	}
	return ""
}

func (p *Program) hint(missed []string) string {
	missed = slices.Compact(slices.Sorted(slices.Values(missed)))
	entries := slices.Concat(p.worker.Sources, missed)
	for i, entry := range entries {
		if strings.ContainsAny(entry, " ,:#[]{}\"'") || strings.ContainsAny(entry[:1], "*&!|>%@`?-") {
			entries[i] = strconv.Quote(entry)
		}
	}
	subject := missed[0] + " is"
	if len(missed) > 1 {
		subject = fmt.Sprintf("%s and %d more are", missed[0], len(missed)-1)
	}
	return fmt.Sprintf("%s in the project, but a worker sees only the files that it imports or lists; add\n    sources: [%s]",
		subject, strings.Join(entries, ", "))
}
