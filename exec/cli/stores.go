package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"metewand/cache"
	"metewand/exec/evidence"
	"metewand/rules/diag"
)

// checkStores refuses a cache folder that holds what must not be thrown away with it.
func (p project) checkStores() error {
	for _, kept := range [][2]string{{p.root, "project"}, {p.outputDir, "evidence"}} {
		if relative, err := filepath.Rel(p.cacheDir, kept[0]); err == nil && filepath.IsLocal(relative) {
			return refusal("bad_usage", fmt.Sprintf("the cache folder %s is disposable, but holds the %s", displayPath(p.cacheDir), kept[1]),
				"give --cache-dir a folder of its own")
		}
	}
	return nil
}

// checkDestination refuses to write results over the manifest or over code, which a slip of the tab key can ask for.
func (p project) checkDestination(path string) error {
	file, missing := os.Stat(path)
	own, _ := os.Stat(p.manifestPath()) // without one, no file is the same
	if extension := strings.ToLower(filepath.Ext(path)); missing == nil && (os.SameFile(file, own) || extension == ".py" || extension == ".r") {
		return refusal("bad_destination", path+" is a source file, which this would overwrite", "choose another name")
	}
	return nil
}

// readEvidence opens the evidence for a command that has nothing to say without it.
func (p project) readEvidence() (*evidence.Store, error) {
	store, err := evidence.Read(p.outputDir)
	if errors.Is(err, evidence.ErrNoEvidence) {
		return nil, p.noEvidence(diag.Error)
	}
	return store, err
}

func (p project) noEvidence(severity diag.Severity) diag.List {
	hint := "run `metewand build` first, or name another folder with --output-dir"
	if !exists(p.manifestPath()) {
		hint = "go to a benchmark's folder and run `metewand build` first, or name its evidence with --output-dir"
	}
	return diag.List{{Severity: severity, Code: "no_evidence", Message: "there is no evidence in " + displayPath(p.outputDir), Hint: hint}}
}

// withTurn does some work as the evidence's one writer.
func (s *session) withTurn(p project, work func(*evidence.Turn) error) error {
	store, err := evidence.Open(p.outputDir)
	if err != nil {
		return err
	}
	turn, err := store.Turn(s.interruptible(), s.waiting)
	if err == nil {
		err = errors.Join(work(turn), turn.Release())
	}
	return errors.Join(err, store.Close())
}

// openCache is for the commands that use the cache without a build.
func (s *session) openCache(p project) (*cache.Cache, error) {
	warn := func(message string) { s.remark(diag.Warning, "cache", message, "") }
	return cache.Open(s.interruptible(), p.cacheDir, cache.Options{Command: s.command, Waiting: s.waiting, Warn: warn})
}
