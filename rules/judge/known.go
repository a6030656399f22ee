package judge

import (
	"metewand/graph"
	"metewand/rules/record"
)

// known holds actions by key. It needs no map for the two of a one-shot slot.
type known struct {
	few  [2]*record.Action
	more map[graph.Key]*record.Action
}

func (k *known) get(key graph.Key) *record.Action {
	for _, held := range k.few {
		if held != nil && held.Key == key {
			return held
		}
	}
	return k.more[key]
}

func (k *known) put(action *record.Action) {
	k.drop(action.Key)
	for i, held := range k.few {
		if held == nil {
			k.few[i] = action
			return
		}
	}
	if k.more == nil {
		k.more = map[graph.Key]*record.Action{}
	}
	k.more[action.Key] = action
}

func (k *known) drop(key graph.Key) {
	for i, held := range k.few {
		if held != nil && held.Key == key {
			k.few[i] = nil
		}
	}
	delete(k.more, key)
}
