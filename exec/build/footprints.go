package build

import (
	"encoding/json"

	"metewand/graph"
	"metewand/rules/record"
)

// footprintMemos is the cache's space for footprints, by digest.
const footprintMemos = "footprint/1"

func (f *finder) rememberFootprint(digest graph.Digest) error {
	f.mu.Lock()
	done := digest.IsZero() || f.remembered[digest]
	f.remembered[digest] = true
	f.mu.Unlock()
	if done {
		return nil
	}
	footprint, found, err := f.footprint(digest)
	if err != nil || !found {
		return err
	}
	text, err := json.Marshal(footprint)
	f.b.cache.SetMemo(footprintMemos, digest.String(), text)
	return err
}

// learn makes a footprint known for the rest of the build, and returns its digest.
func (f *finder) learn(footprint record.Footprint) graph.Digest {
	digest := footprint.Digest()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.footprints[digest] = footprint
	return digest
}

// footprint returns the footprint with a digest, from whichever store has it intact.
func (f *finder) footprint(digest graph.Digest) (record.Footprint, bool, error) {
	f.mu.Lock()
	footprint, found := f.footprints[digest]
	f.mu.Unlock()
	if found || digest.IsZero() {
		return footprint, true, nil
	}
	footprint, found, err := f.b.evidence.Footprint(digest)
	if err != nil {
		return nil, false, err
	}
	if !found {
		text, _ := f.b.cache.Memo(footprintMemos, digest.String())
		found = json.Unmarshal(text, &footprint) == nil
	}
	return footprint, found && f.learn(footprint) == digest, nil
}
