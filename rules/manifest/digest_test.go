package manifest

import (
	"testing"

	"metewand/graph"
)

func TestDigestsFollowMeaningAlone(t *testing.T) {
	digest := func(edits ...string) graph.Digest {
		return mustLoad(t, project(edited(t, edits...))).Experiments[0].Digest()
	}
	original := digest()
	for _, edit := range [][]string{
		{"version: 1", "\n# moved down\nversion: 1.0"},
		{"Gradient descent", "GD"},
		{"[10, 20]", "[2e1, 0xA]"},
		{"[descent, qr]", "[qr, descent]"},
		{"[random, folds]", "[folds, random]"},
		{"{X: array, y: array}", "{y: {type: array, description: targets}, X: array}"},
		{"30 s", "0.5 min"},
		{"8 GiB", "8192 MiB, threads: 1"},
		{"  fair:", "  just:", "policy: fair", "policy: just"},
		{"[TOKEN]", "[OTHER]"},
		{"descent.py:solve", "./descent.py:solve"},
		{"{loss: 0}", "{loss: 1}"},
		{"default: 1e-6", "default: 1e-7"},
		{"version: 1", "version: 1\nx-n: &n {type: number, default: 9}", "{type: number, default: 0.1}", "{<<: *n, default: 0.1}"},
	} {
		if digest(edit...) != original {
			t.Errorf("%q moved the digest", edit)
		}
	}
	for _, edit := range [][]string{
		{"[10, 20]", "[10, 30]"}, {"count: 3}", "count: 4}"}, {"replicate: true", "replicate: false"}, {"n: {type: integer", "n: {type: number"},
		{"data.py:split", "data.py:cut"}, {"[truth]", "[other]"}, {"items: number", "items: integer"}, {"loss: number", "loss: any"},
		{"gap: 1e-6", "gap: 1e-5"}, {"[gzip]", "[xz]"}, {"seed: 7", "seed: 8"}, {"name: weak", "name: feeble"}, {"alpha: 0.01", "alpha: 0.02"},
		{"name: weak,", "name: weak, datasets: [folds],"}, {"gpus: 0", "cpus: 1"}, {"30 s", "31 s"}, {"count: 4", "count: 5"},
		{"every: 10", "every: 5"}, {"threshold: 1e-8", "threshold: 1e-9"}, {`FLAG: "1"`, `FLAG: "2"`}, {"kind: renv", "kind: pixi"},
	} {
		if digest(edit...) == original {
			t.Errorf("%q left the digest as it was", edit)
		}
	}
}
