package managed

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"metewand/cache"
	"metewand/exec/environment"
	"metewand/exec/source"
	"metewand/rules/diag"
	"metewand/rules/manifest"
)

func TestASharedEnvironmentIsNeverReplaced(t *testing.T) {
	store, err := cache.Open(t.Context(), t.TempDir(), cache.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	request := environment.Request{
		Definition: &manifest.Environment{Kind: manifest.Renv, Project: "."}, Cache: store, Shared: true,
		Project: &source.Project{View: source.NewView(store), Root: t.TempDir()}, Report: func(diag.Diagnostic) {},
	}
	j, err := newJob(request)
	if err != nil {
		t.Fatal(err)
	}
	inUse := filepath.Join(j.folder, "in-use")
	for _, path := range []string{inUse, request.Project.Abs("renv.lock")} {
		if err := os.WriteFile(path, []byte("{}"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := (Kind{}).Open(t.Context(), request); err == nil || !strings.Contains(err.Error(), "this host's") {
		t.Errorf("got %v, want a refusal", err)
	}
	if isMissing(inUse) {
		t.Error("the folder was emptied")
	}
}
