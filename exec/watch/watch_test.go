package watch_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"metewand/exec/watch"
)

type project struct {
	*testing.T
	watch.Scope
}

func newProject(t *testing.T, inputs ...string) project {
	p := project{t, watch.Scope{Root: filepath.Join(t.TempDir(), "odd [name]")}}
	p.Ignored = []string{p.path("out")}
	for _, input := range inputs {
		p.Inputs = append(p.Inputs, p.path(input))
	}
	for _, name := range []string{"method.py", "data.csv", "tables/a.txt", "folder/a.bin", "../outside.csv"} {
		p.write(name)
	}
	return p
}

func (p project) path(name string) string { return filepath.Join(p.Root, name) }

// write saves as editors do, by renaming, and so is seen however coarse the clock.
func (p project) write(name string) {
	draft := filepath.Join(filepath.Dir(p.path(name)), ".draft")
	err := errors.Join(os.MkdirAll(filepath.Dir(draft), 0o777), os.WriteFile(draft, []byte(name), 0o666), os.Rename(draft, p.path(name)))
	if err != nil {
		p.Error(err)
	}
}

func (p project) expect(mark *watch.Mark, name string) {
	p.Helper()
	ctx, cancel := context.WithTimeout(p.Context(), time.Minute)
	defer cancel()
	if got, err := p.Wait(ctx, mark); err != nil || !slices.Equal(got, []string{p.path(name)}) {
		p.Errorf("got %v, %v; want %s", got, err, name)
	}
}

func TestSeesWhatMatters(t *testing.T) {
	for _, name := range []string{"method.py", "lib/new/helper.R", "data.csv", "missing.csv", "tables/b.txt", "folder/deep/b.bin", "../outside.csv"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "data.csv", "missing.csv", "tables/*.txt", "folder", "../outside.csv")
			mark, done := p.Mark(), make(chan struct{})
			go func() {
				defer close(done)
				time.Sleep(50 * time.Millisecond) // mostly after the wait has begun; before is right too
				for _, litter := range []string{"log.txt", "tables/b.md", "out/x.py", "folder/a.bin~", "__pycache__/m.py", ".venv/x.py"} {
					p.write(litter)
				}
				p.write(name)
			}()
			p.expect(mark, name)
			<-done
		})
	}
}

func TestOnlyNamesMatterInAnEnvironment(t *testing.T) {
	for _, folder := range []string{"../site", "env/site"} {
		p := newProject(t)
		p.write("env/pyvenv.cfg")
		p.write(folder + "/unused/module.py")
		p.Inputs = []string{p.path(folder) + "/"}
		mark := p.Mark()
		time.Sleep(20 * time.Millisecond) // a tick of the kernel's clock
		p.write(folder + "/unused/module.py")
		p.write(folder + "/installed/module.py")
		p.expect(mark, folder)
	}
}

func TestSeesWhatHappenedDuringTheBuild(t *testing.T) {
	p := newProject(t)
	mark := p.Mark()
	if err := os.Remove(p.path("method.py")); err != nil {
		t.Fatal(err)
	}
	p.expect(mark, "method.py")

	mark = p.Mark()
	time.Sleep(20 * time.Millisecond) // a tick of the kernel's clock
	p.write("data.csv")
	p.Inputs = []string{p.path("data.csv")} // which only the build has made known
	p.expect(mark, "data.csv")
}

func TestArrivalsMatterButNotTheirEdits(t *testing.T) {
	p := newProject(t)
	p.Arrivals = true
	mark := p.Mark()
	p.write("data.csv")
	p.write("lacking.csv")
	p.expect(mark, "lacking.csv")
}

func TestEndsWithItsContext(t *testing.T) {
	p := newProject(t)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if got, err := p.Wait(ctx, p.Mark()); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, %v", got, err)
	}
}
