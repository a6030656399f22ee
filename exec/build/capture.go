package build

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"metewand/cache/cas"
	"metewand/cache/disk"
	"metewand/exec/folder"
	"metewand/exec/worker"
	"metewand/graph"
	"metewand/rules/record"
	"metewand/rules/schema"
	"metewand/rules/value"
)

// errMalformed is wrapped by the faults of a value that have no type of their own.
var errMalformed = errors.New("malformed")

// takeOutcome fills in what every call leaves behind, whether or not it failed.
func (b *builder) takeOutcome(role *role, action *record.Action, outcome *worker.Outcome) (err error) {
	action.Failure = role.program.Amend(outcome.Failure, outcome.Observed, outcome.Log)
	if action.Failure == nil {
		action.Exclusion = outcome.Exclusion
	} else if action.Kind == record.Evaluate && action.Failure.Cause == record.WorkerError {
		action.Failure.Cause = record.EvaluatorError
	}
	if len(outcome.Log) > 0 {
		log, err := b.newFile("log", outcome.Log)
		if err != nil {
			return err
		}
		action.Log = &log
	}
	action.Footprint, err = role.footprint(outcome.Observed)
	return err
}

// takeValue stores what a worker returned as the action's output, or else
// fails the action. What names the value in the message.
func (b *builder) takeValue(role *role, action *record.Action, written worker.Value, shape *schema.Shape, what string) (err error) {
	if action.Failure == nil {
		action.Output, err = b.capture(role, written, shape)
		action.Failure, err = blame(err, record.MalformedResult, what)
	}
	return err
}

// blame tells a fault of a value, which is recorded, from one of the machine, which is returned.
func blame(err error, cause record.Cause, what string) (*record.Failure, error) {
	if err == nil {
		return nil, nil
	}
	_, malformed := errors.AsType[*value.Error](err)
	mismatch, mismatched := errors.AsType[*schema.Mismatch](err)
	switch {
	case mismatched:
		return &record.Failure{Cause: cause, Message: fmt.Sprintf("%s does not have the declared shape: %v", what, mismatch)}, nil
	case malformed, errors.Is(err, errMalformed), errors.Is(err, cas.ErrUnstorable):
		return &record.Failure{Cause: cause, Message: fmt.Sprintf("%s: %v", what, err)}, nil
	}
	return nil, err
}

// capture moves a value into the cache and checks it.
func (b *builder) capture(role *role, written worker.Value, shape *schema.Shape) (tree graph.Tree, err error) {
	blobs := b.cache.Blobs()
	if written.Dir != "" {
		if tree, err = blobs.Capture(written.Dir); err != nil {
			return nil, err
		}
	}
	switch _, inDir := tree.Find(value.DataFile); {
	case inDir && written.JSON != nil:
		return nil, fmt.Errorf("%w: the name %s in output_dir is taken by the value itself; choose another", errMalformed, value.DataFile)
	case !inDir && written.JSON == nil:
		return nil, fmt.Errorf("%w: the worker gave no value", errMalformed)
	case !inDir:
		text, err := b.newFile(value.DataFile, written.JSON)
		if err != nil {
			return nil, err
		}
		tree = graph.NewTree(append(tree, text)...)
	}
	if !role.canonical() {
		if tree, err = b.canonicalize(tree); err != nil {
			return nil, err
		}
	}
	if err := b.checkValue(tree, shape); err != nil {
		return nil, err
	}
	return tree, nil
}

func (b *builder) checkValue(tree graph.Tree, shape *schema.Shape) (err error) {
	var files fs.FS
	var parsed value.Value
	if len(tree) == 1 && tree[0].Inline() {
		parsed, err = value.Parse(tree[0].Data, nil)
	} else {
		files = b.cache.Blobs().FS(tree)
		parsed, err = value.Read(files)
	}
	if err != nil {
		return err
	}
	return shape.Check(parsed, files)
}

// canonicalize respells a value, so that equal values have equal bytes whoever wrote them.
func (b *builder) canonicalize(tree graph.Tree) (graph.Tree, error) {
	if len(tree) == 1 && tree[0].Inline() {
		text, err := value.Canonical(tree[0].Data)
		if err != nil {
			return nil, err
		}
		file, err := b.newFile(value.DataFile, text)
		return graph.Tree{file}, err
	}
	files := b.cache.Blobs().FS(tree)
	return b.rewrite(tree, func(sink folder.Sink, text fs.File) ([]string, error) {
		return nil, value.Canonicalize(sink, text, files)
	})
}

// rewrite returns tree with the data.json that write makes from the old one,
// and without the files that write returns.
func (b *builder) rewrite(tree graph.Tree, write func(sink folder.Sink, text fs.File) (dropped []string, err error)) (graph.Tree, error) {
	text, err := b.cache.Blobs().FS(tree).Open(value.DataFile)
	if err != nil {
		return nil, err
	}
	defer text.Close()
	var dropped []string
	rewritten, err := b.writeTree(func(sink folder.Sink) (err error) {
		dropped, err = write(sink, text)
		return err
	})
	if err != nil {
		return nil, err
	}
	kept := slices.DeleteFunc(slices.Clone(tree), func(file graph.File) bool {
		_, replaced := rewritten.Find(file.Path)
		return replaced || slices.Contains(dropped, file.Path)
	})
	return graph.NewTree(append(kept, rewritten...)...), nil
}

// writeTree stores the files that write puts in a folder.
func (b *builder) writeTree(write func(folder.Sink) error) (tree graph.Tree, err error) {
	dir, err := b.scratchDir()
	if err != nil {
		return nil, err
	}
	if err = write(folder.Sink(dir)); err == nil {
		tree, err = b.cache.Blobs().Capture(dir)
	}
	return tree, errors.Join(err, disk.RemoveAll(dir))
}

// newFile keeps bytes inline if they are few, and otherwise in the cache.
func (b *builder) newFile(path string, data []byte) (graph.File, error) {
	if len(data) <= graph.InlineLimit {
		return graph.InlineFile(path, data), nil
	}
	digest, size, err := b.cache.Blobs().Put(bytes.NewReader(data))
	return graph.File{Path: path, Digest: digest, Size: size}, err
}

// storeWhole moves the inline bytes of a dataset or a program into the cache's
// store. Records travel to the evidence and to remotes, where these must not.
func (b *builder) storeWhole(action *record.Action) error {
	if action.Kind.KeepsOutput() {
		return nil
	}
	for i, file := range action.Output {
		if len(file.Data) > 0 {
			if err := b.cache.Blobs().Receive(file.Digest, bytes.NewReader(file.Data)); err != nil {
				return err
			}
			action.Output[i].Data = nil
		}
	}
	return nil
}
