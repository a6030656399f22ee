package manifest

import (
	"encoding/json"
	"math"
	"slices"

	"metewand/rules/diag"
	"metewand/rules/schema"
)

// Parameters are the declarations of one definition.
type Parameters struct {
	List []*Parameter // sorted by name
	// Shape describes a whole configuration. It is nil only where nothing is declared.
	Shape *schema.Shape

	owner  string // for messages
	full   bool   // declared by a JSON Schema
	faulty bool   // reported, so nothing is known of them
}

// A Parameter is one declared setting.
type Parameter struct {
	Name string
	// Type is number, integer, boolean, string, array, object or any.
	Type      string
	Optional  bool          // a configuration may lack it
	Replicate bool          // summaries pool over it
	Values    *Axis         // its grid, range or default; nil if it has none
	Pos       diag.Position `json:"-"`

	fallback json.RawMessage // its default, which reference cases take in place of a grid
}

// Find returns the parameter with the given name, or nil.
func (p Parameters) Find(name string) *Parameter {
	if i := slices.IndexFunc(p.List, func(q *Parameter) bool { return q.Name == name }); i >= 0 {
		return p.List[i]
	}
	return nil
}

// Names returns the parameters' names, sorted.
func (p Parameters) Names() []string {
	names := make([]string, len(p.List))
	for i, parameter := range p.List {
		names[i] = parameter.Name
	}
	return names
}

// Types returns each parameter's Type, by name.
func (p Parameters) Types() map[string]string {
	types := make(map[string]string, len(p.List))
	for _, parameter := range p.List {
		types[parameter.Name] = parameter.Type
	}
	return types
}

// Space returns the configurations that the declarations give by themselves.
// It lacks the parameters that have no values: see Unset.
func (p Parameters) Space() Space {
	var space Space
	for _, parameter := range p.List {
		if parameter.Values != nil {
			space = append(space, Dimension{parameter.Name, parameter.Values})
		}
	}
	return space
}

// Unset names the parameters that need a value and have none in space.
func (p Parameters) Unset(space Space) []string {
	var names []string
	for _, parameter := range p.List {
		if !parameter.Optional && space.Axis(parameter.Name) == nil {
			names = append(names, parameter.Name)
		}
	}
	return names
}

// isLeftOut reports whether an optional parameter has no value in space.
func (p Parameters) isLeftOut(name string, space Space) bool {
	parameter := p.Find(name)
	return parameter != nil && parameter.Optional && space.Axis(name) == nil
}

// A Dimension is one parameter and the values it takes.
type Dimension struct {
	Name string
	Axis *Axis
}

// A Space is the product of its dimensions, which are sorted by name. With none it has one point, {}.
type Space []Dimension

// Axis returns the values of the named parameter, or nil.
func (s Space) Axis(name string) *Axis {
	if i := slices.IndexFunc(s, func(d Dimension) bool { return d.Name == name }); i >= 0 {
		return s[i].Axis
	}
	return nil
}

// Len returns the number of configurations, or math.MaxInt64 if there are more.
func (s Space) Len() int64 {
	count := int64(1)
	for _, dimension := range s {
		count = times(count, dimension.Axis.Len())
	}
	return count
}

// At returns configuration i as a canonical object. The last dimension varies fastest.
func (s Space) At(i int64) json.RawMessage {
	object := append(make([]byte, 0, 64), '{')
	stride := s.Len()
	for n, dimension := range s {
		if n > 0 {
			object = append(object, ',')
		}
		stride /= dimension.Axis.Len()
		// A name is plain ASCII, so it needs no escapes and sorts as RFC 8785 does.
		object = append(append(append(object, '"'), dimension.Name...), '"', ':')
		object = append(object, dimension.Axis.At(i/stride)...)
		i %= stride
	}
	return append(object, '}')
}

// meets reports whether two spaces share a configuration.
func (s Space) meets(other Space) bool {
	return slices.EqualFunc(s, other, func(a, b Dimension) bool { return a.Name == b.Name && a.Axis.meets(b.Axis) })
}

// plus adds counts, stopping at math.MaxInt64.
func plus(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }

// times multiplies counts, stopping at math.MaxInt64.
func times(a, b int64) int64 {
	if b != 0 && a > math.MaxInt64/b {
		return math.MaxInt64
	}
	return a * b
}
