package managed

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"metewand/cache/disk"
)

// prepare finds the environment, and runs its tool only if it is missing or its inputs have changed.
func (j *job) prepare(ctx context.Context, pristine bool) (found *prepared, err error) {
	if found, err = j.find(); err == nil && (found == nil || pristine && len(found.alterations) > 0) {
		j.announce("")
		found, err = j.install(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("the environment %q: %w", j.Definition.Name, err)
	}
	return found, nil
}

// find returns nil where there is no current installation.
func (j *job) find() (*prepared, error) {
	found := &prepared{}
	if !j.read(receiptName, &found.receipt) || found.Version != receiptVersion || found.Loans != loans(found.Borrowed) {
		return nil, nil
	}
	inputs, err := j.digestInputs(slices.Collect(maps.Keys(found.Inputs)))
	if err != nil || !maps.Equal(inputs, found.Inputs) || slices.ContainsFunc(found.Roots, isMissing) {
		return nil, err
	}
	seen, err := sweep(found.Roots)
	if err != nil {
		return nil, err
	}
	found.files, found.seen = found.Files, seen
	// No file is read unless one has been touched since all were found intact.
	const space = "intact-files/1"
	intact := slices.Concat(seen.allStamps[:], found.Files[:])
	if known, _ := j.Cache.Memo(space, j.folder); slices.Equal(known, intact) {
		return found, nil
	}
	var installed inventory
	if !j.read(inventoryName, &installed) || installed.digest() != found.Files {
		return nil, nil
	}
	dropped, err := j.dropForeignBytecode(seen, installed)
	if err != nil {
		return nil, err
	}
	now, err := j.takeInventory(seen.files)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(installed, func(path string, _ installedFile) bool { return isBytecode(path) })
	if found.alterations = installed.alterations(now); len(found.alterations) > 0 {
		found.files = now.digest()
	} else if seen.settled && !dropped {
		j.Cache.SetMemo(space, j.folder, intact)
	}
	return found, nil
}

func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return err != nil
}

func (j *job) install(ctx context.Context) (*prepared, error) {
	if j.Shared {
		return nil, errors.New("it was installed for another interpreter than this host's, or its definition has changed since")
	}
	paths, err := j.installer.inputs(ctx, j)
	if err != nil {
		return nil, err
	}
	made := receipt{Version: receiptVersion}
	// They are hashed first, so that an edit during the installation is seen next time.
	if made.Inputs, err = j.digestInputs(paths); err != nil {
		return nil, err
	}
	if err := errors.Join(disk.RemoveAll(filepath.Join(j.folder, receiptName)), disk.RemoveAll(j.folder), disk.MkdirAll(j.folder)); err != nil {
		return nil, err
	}
	installed, err := j.installer.install(ctx, j)
	if err != nil {
		return nil, err
	}
	seen, err := sweep(installed.Roots)
	if err != nil {
		return nil, err
	}
	files, err := j.takeInventory(slices.Concat(seen.files, seen.bytecode))
	if err != nil {
		return nil, err
	}
	files.assign(installed.owners)
	made.installation, made.Loans, made.Files = *installed, loans(installed.Borrowed), files.digest()
	if err := j.write(inventoryName, files); err != nil {
		return nil, err
	}
	return &prepared{receipt: made, files: made.Files, seen: seen}, j.write(receiptName, made)
}
