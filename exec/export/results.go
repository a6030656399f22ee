package export

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"metewand/cache/cas"
	"metewand/cache/disk"
	"metewand/graph"
	"metewand/rules/record"
)

// snapshotsDir holds, by index, the snapshots of a buffered profile.
const snapshotsDir = "trace-snapshots"

// A resultWriter gives each measurement's result a folder.
type resultWriter struct {
	dir       string
	artifacts *cas.Store
	last      graph.ID // the rows that cite one measurement are neighbours
	count     int
}

// write leaves a folder that exists alone: a measurement never changes, and a folder appears whole.
func (w *resultWriter) write(measurement *record.Action) error {
	if measurement == nil || measurement.ID == w.last {
		return nil
	}
	w.last = measurement.ID
	trees := treesOf(measurement)
	if len(trees) == 0 {
		return nil
	}
	w.count++
	folder := filepath.Join(w.dir, measurement.ID.String())
	if _, err := os.Stat(folder); err == nil {
		return nil
	}
	err := w.extract(trees, folder)
	if cas.IsMiss(err) {
		return fmt.Errorf("the result of %s is damaged: %w; run `metewand verify`, and then build", measurement.ID, err)
	}
	return err
}

// treesOf returns the result and the snapshots of a measurement, by their subfolder.
func treesOf(measurement *record.Action) map[string]graph.Tree {
	trees := map[string]graph.Tree{}
	if len(measurement.Output) > 0 {
		trees["."] = measurement.Output
	}
	if measurement.Measurement != nil {
		for _, point := range measurement.Measurement.Trace {
			if len(point.Snapshot) > 0 {
				trees[filepath.Join(snapshotsDir, strconv.FormatInt(point.Index, 10))] = point.Snapshot
			}
		}
	}
	return trees
}

func (w *resultWriter) extract(trees map[string]graph.Tree, folder string) error {
	draft := disk.TempName(w.dir)
	for name, tree := range trees {
		if err := w.artifacts.Extract(tree, filepath.Join(draft, name)); err != nil {
			return errors.Join(err, disk.RemoveAll(draft))
		}
	}
	return errors.Join(os.Rename(draft, folder), disk.RemoveAll(draft))
}
