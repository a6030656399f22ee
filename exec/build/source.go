package build

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"metewand/cache/cas"
	"metewand/cache/disk"
	"metewand/exec/download"
	"metewand/exec/folder"
	"metewand/graph"
	"metewand/rules/decode"
	"metewand/rules/diag"
	"metewand/rules/manifest"
	"metewand/rules/record"
	"metewand/rules/value"
)

// contentOf takes the coordinator's word, where there is one. Only the assistant that reads the source checks it.
func (b *builder) contentOf(dataset *manifest.Dataset) (graph.Digest, error) {
	if b.assistant != nil {
		if content, told := b.assistant.Share.Sources[dataset.Name]; told {
			return content, nil
		}
	}
	return b.sourceContent(dataset.Source)
}

// sourceContent returns the digest of a dataset's file, folder or download.
func (b *builder) sourceContent(source *manifest.Source) (content graph.Digest, err error) {
	switch {
	case source.URL != "":
		return graph.ParseDigest(source.SHA256)
	case source.Folder:
		var files []graph.File
		err = walkFiles(b.path(source.File), ".", func(relative, path string, _ fs.FileInfo) error {
			digest, err := b.cache.FileDigest(path)
			files = append(files, graph.File{Path: relative, Digest: digest})
			return err
		})
		content = graph.NewTree(files...).Digest()
	default:
		content, err = b.cache.FileDigest(b.path(source.File))
	}
	problem := diag.Diagnostic{Severity: diag.Error, Code: "dataset_file", Position: source.Pos}
	switch {
	case err != nil:
		problem.Message = fmt.Sprintf("cannot read %s: %v", source.File, err)
	case source.SHA256 != "" && source.SHA256 != content.String():
		problem.Message = fmt.Sprintf("%s has the SHA-256 %s, but the manifest says %s", source.File, content, source.SHA256)
		problem.Hint = "restore the file, or update sha256"
	default:
		return content, nil
	}
	return content, diag.List{problem}
}

// sourceName is the name under which workers find a raw file.
func sourceName(source *manifest.Source) string {
	if source.Folder {
		return ""
	}
	if address, err := url.Parse(source.URL); err == nil && source.URL != "" {
		if name := path.Base(address.Path); fs.ValidPath(name) && name != "." {
			return name
		}
		return "download"
	}
	return filepath.Base(source.File)
}

// readSource makes a dataset from the source that had the given content when its key was made.
func (b *builder) readSource(ctx context.Context, source *manifest.Source, content graph.Digest, made *record.Action) (err error) {
	switch {
	case source.URL != "":
		if made.Failure, err = b.download(ctx, source.URL, content); err != nil || made.Failure != nil {
			return err
		}
		return b.decode(source, made, func() (io.ReadCloser, error) { return b.cache.Blobs().Open(content) })
	case source.Folder:
		made.Output, err = b.copyFolder(b.path(source.File))
		made.Failure, err = blame(err, record.MalformedResult, source.File)
	default:
		err = b.decode(source, made, func() (io.ReadCloser, error) { return disk.OpenRegular(b.path(source.File)) })
	}
	if now, unreadable := b.sourceContent(source); unreadable != nil || now != content {
		if b.assistant != nil {
			clear(b.assistant.Share.Sources)
		}
		return errChanged
	}
	return err
}

func (b *builder) decode(source *manifest.Source, made *record.Action, open func() (io.ReadCloser, error)) (err error) {
	name := sourceName(source)
	made.Output, err = b.writeTree(func(sink folder.Sink) (err error) {
		made.Notes, err = decode.Decode(decode.Source{Name: name, Open: open}, source.Options, sink)
		return err
	})
	if fault, found := errors.AsType[*decode.Error](err); found {
		made.Failure = &record.Failure{Cause: record.MalformedResult, Message: name + ": " + fault.Error()}
		return nil
	}
	return err
}

// Stored failures are known by wrongDownload, so its words must stay.
const wrongDownload = "the download is not the declared file: "

// isWrongDownload holds for a failure that no later build takes over. Its key
// leaves out the address, so it would outlive the correction of that.
func isWrongDownload(action *record.Action) bool {
	return action.Failure != nil && strings.HasPrefix(action.Failure.Message, wrongDownload)
}

// download brings a file into the cache's store. A wrong hash is a failure to record.
func (b *builder) download(ctx context.Context, address string, content graph.Digest) (*record.Failure, error) {
	blobs := b.cache.Blobs()
	if blobs.Verify(content) == nil {
		return nil, nil
	}
	partial := disk.TempName(b.cache.Scratch())
	what := "downloading " + sourceName(&manifest.Source{URL: address})
	err := download.Fetch(ctx, download.Request{URL: address, SHA256: content, Progress: func(done, total int64) {
		b.progress.transfer(record.Transfer{What: what, Bytes: done, TotalBytes: max(total, 0), Done: done == total})
	}}, partial)
	if mismatch, found := errors.AsType[*download.MismatchError](err); found {
		return &record.Failure{Cause: record.MalformedResult, Message: wrongDownload + mismatch.Error()}, nil
	}
	if _, found := errors.AsType[*download.NetworkError](err); found {
		return nil, unavailableError{err}
	}
	if err == nil {
		_, _, err = blobs.Adopt(partial)
	}
	return nil, err
}

// copyFolder stores a folder of raw files, with an empty value unless it has one.
func (b *builder) copyFolder(dir string) (graph.Tree, error) {
	copied := b.cache.Blobs().NewBuilder()
	err := walkFiles(dir, ".", func(relative, path string, _ fs.FileInfo) error { return addFile(copied, relative, path, false) })
	if err != nil {
		return nil, err
	}
	tree := copied.Tree()
	if _, found := tree.Find(value.DataFile); found {
		if tree, err = b.canonicalize(tree); err != nil {
			return nil, err
		}
		return tree, b.checkValue(tree, nil)
	}
	return graph.NewTree(append(tree, graph.InlineFile(value.DataFile, []byte("{}")))...), nil
}

func addFile(tree *cas.Builder, relative, path string, executable bool) error {
	file, err := disk.OpenRegular(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return tree.Add(relative, executable, file)
}

// walkFiles visits the files at or below a slash-separated name in root. It
// follows links; a loop of them ends in the system's error.
func walkFiles(root, name string, visit func(relative, path string, info fs.FileInfo) error) error {
	absolute := filepath.Join(root, filepath.FromSlash(name))
	info, err := os.Stat(absolute)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return visit(name, absolute, info)
	}
	entries, err := os.ReadDir(absolute)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := walkFiles(root, path.Join(name, entry.Name()), visit); err != nil {
			return err
		}
	}
	return nil
}
