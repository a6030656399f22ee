package manifest

import (
	"encoding/json"
	"slices"

	"metewand/rules/manifest/document"
)

func (l *loader) problem(entry document.Entry, what string) (*Problem, *section) {
	s := l.section(entry.Value, entry.Key, what, problemKeys)
	l.includeContract(s)
	p := &Problem{Parameters: l.parameters(s), Preparation: l.role(s, "preparation"), Evaluator: l.role(s, "evaluator")}
	s.require("evaluator", "add evaluator: {function: FILE.py:NAME}")
	p.Dataset, _ = l.shape(s, shapeKeys{compact: "dataset", full: "dataset-schema", open: true})
	p.Result, _ = l.shape(s, shapeKeys{compact: "result", full: "result-schema"})
	p.Metrics, _ = l.shape(s, shapeKeys{compact: "metrics", full: "metric-schema"})
	p.EvaluatorOnly = l.set(s.get("evaluator-only"), "evaluator-only", nil)
	l.semantics(s.get("semantics"), p)
	p.AllowedTimingScopes = l.allowedScopes(s.get("allowed-timing-scopes"))
	if s.broken || slices.Contains(p.AllowedTimingScopes, "") {
		p.AllowedTimingScopes = nil // unknown, so no experiment is blamed
	}
	for _, scope := range l.entries(s.get("instrumented-scopes"), "instrumented-scopes", `write each as NAME: "what the clock covers"`) {
		if p.InstrumentedScopes == nil {
			p.InstrumentedScopes = map[string]string{}
		}
		p.InstrumentedScopes[l.name(scope.Key)], _ = l.word(scope.Value, "the description of a scope")
	}
	p.ReferenceCases = l.referenceCases(s.get("reference-cases"), p)
	return p, s
}

// includeContract fills in, from the problem's contract file, the keys that the problem itself lacks.
func (l *loader) includeContract(s *section) {
	if !s.has("contract") {
		return
	}
	var root *node
	if _, ok := l.word(s.get("contract"), "contract"); ok {
		root = l.documentAt(s.get("contract"))
	}
	if root == nil || l.isNewer(root.Get("version")) {
		s.broken = true
		return
	}
	contract := l.section(withoutAnchorKeys(root), root, "the contract", contractKeys+" version")
	s.broken = contract.broken
	for _, spellings := range [][2]string{
		{"parameters", "parameter-schema"}, {"dataset", "dataset-schema"}, {"result", "result-schema"}, {"metrics", "metric-schema"},
	} {
		if s.has(spellings[0]) || s.has(spellings[1]) {
			delete(contract.entries, spellings[0])
			delete(contract.entries, spellings[1])
		}
	}
	for key, entry := range contract.entries {
		if !s.has(key) {
			s.entries[key] = entry
		}
	}
}

func (l *loader) semantics(at *node, p *Problem) {
	p.Semantics = json.RawMessage("{}")
	if len(l.entries(at, "semantics", "write {validity: …, one_shot_completion: …}")) == 0 {
		return
	}
	_, p.Semantics, _ = l.literal(at)
	p.NeedsVerdict = at.Get("validity") != nil || at.Get("one_shot_completion") != nil
	// The other keys are the author's own, so a near miss can only be pointed out.
	for _, entry := range at.Entries {
		if meant, near := closestWord(entry.Key.Text, "validity", "one_shot_completion"); near {
			l.warn(entry.Key, "unknown_key", meant, "%.60q does not oblige the evaluator to give a verdict", entry.Key.Text)
		}
	}
}

func (l *loader) allowedScopes(at *node) []TimingScope {
	if at == nil {
		return []TimingScope{ScopeColdEndToEnd, ScopePrepareAndExecute}
	}
	var scopes []TimingScope
	for _, item := range l.someItems(at, "allowed-timing-scopes") {
		scopes = append(scopes, l.timingScope(item))
	}
	slices.Sort(scopes)
	return slices.Compact(scopes)
}

// timingScope returns "" after an error.
func (l *loader) timingScope(at *node) TimingScope {
	scope, _ := l.choice(at, "timing-scope", string(ScopePrepareAndExecute), string(ScopeExecuteOnly), string(ScopeColdEndToEnd), string(ScopeNone))
	return TimingScope(scope)
}
