package report

import (
	"cmp"
	"slices"
	"strings"
)

// variation holds the values that each parameter of a dataset or an implementation takes.
type variation map[[2]string]map[string]bool

func (v variation) key(owner string, p parameter) [2]string {
	if p.role == ofProblem { // all datasets meet the same problem
		owner = ""
	}
	return [2]string{owner, p.id()}
}

func (v variation) add(owner string, parameters []parameter) {
	for _, p := range parameters {
		key := v.key(owner, p)
		if v[key] == nil {
			v[key] = map[string]bool{}
		}
		v[key][p.text] = true
	}
}

func (v variation) varying(owner string, parameters []parameter) []parameter {
	return slices.DeleteFunc(slices.Clone(parameters), func(p parameter) bool { return len(v[v.key(owner, p)]) == 1 })
}

// name gives comparisons and methods the shortest names that tell them apart.
func (s *section) name() {
	configurations, variants := variation{}, variation{}
	for _, c := range s.comparisons.all {
		configurations.add(c.dataset, c.parameters)
		s.cases = s.cases || c.caseName != s.comparisons.all[0].caseName
	}
	for _, c := range s.comparisons.all {
		c.shown = configurations.varying(c.dataset, c.parameters)
		c.title = s.title(c, c.shown)
	}
	for _, m := range s.methods.all {
		variants.add(m.implementation, m.parameters)
	}
	// Each round adds to the names that are still shared.
	for round := range 4 {
		uses := map[string]int{}
		for _, m := range s.methods.all {
			uses[m.name]++
		}
		for _, m := range s.methods.all {
			switch {
			case round == 0:
				m.name = withParameters(cmp.Or(m.label, m.implementation), variants.varying(m.implementation, m.parameters))
			case uses[m.name] == 1:
			case round == 1:
				m.name = withParameters(m.implementation, variants.varying(m.implementation, m.parameters))
			case round == 2:
				m.name = withParameters(m.implementation, m.parameters)
			default:
				m.name += " (code " + string(first([]byte(m.code[strings.IndexByte(m.code, ':')+1:]), 7)) + ")"
			}
		}
	}
}

func (s *section) title(c *comparison, parameters []parameter) string {
	if s.cases {
		return withParameters(c.caseName+": "+c.dataset, parameters)
	}
	return withParameters(c.dataset, parameters)
}

func withParameters(name string, parameters []parameter) string {
	for _, p := range parameters {
		name += " "
		if slices.ContainsFunc(parameters, func(q parameter) bool { return q.name == p.name && q.role != p.role }) {
			name += p.role + "."
		}
		name += p.text
	}
	return clip(strings.TrimSpace(name))
}

// constants spells the parameters that no title shows.
func (s *section) constants() (phrases []string) {
	for _, c := range s.comparisons.all {
		own := map[string][]parameter{}
		for _, p := range c.parameters {
			if !slices.Contains(c.shown, p) {
				own[p.role] = append(own[p.role], p)
			}
		}
		for _, owner := range [][2]string{{ofDataset, c.dataset}, {ofProblem, ofProblem}} {
			if parameters := own[owner[0]]; len(parameters) > 0 {
				phrases = include(phrases, withParameters(owner[1], parameters))
			}
		}
	}
	return phrases
}

// clip keeps a parameter that holds a whole matrix from filling the page.
func clip(text string) string {
	const most = 240
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most/2]+"…"+text[len(text)-most/2:], "")
}
