package seed

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"

	"metewand/graph"
	"metewand/graph/canon"
	"metewand/rules/diag"
)

// ReadFields checks a role's fields, as [canon.Parse] gives them, and returns
// the bytes that are hashed. It lets other implementations compare themselves with ours.
func ReadFields(role Role, value any) ([]byte, error) {
	object, isObject := value.(map[string]any)
	if !isObject {
		return nil, fmt.Errorf("the fields of the %s seed must be a JSON object", role)
	}
	r := fieldReader{object: object}
	var fields []byte
	switch role {
	case DatasetRole:
		fields = Dataset{r.identity("dataset_definition"), r.mapping("dataset_parameters"), r.integer("experiment_seed")}.Fields()
	case ImplementationRole:
		fields = Implementation{r.identity("dataset_configuration"), r.identity("problem_configuration"),
			r.index("implementation_repetition"), r.integer("experiment_seed")}.Fields()
	case SchedulingRole:
		fields = Scheduling{r.text("benchmark_name"), r.text("experiment_name"), r.integer("experiment_seed")}.Fields()
		const version = "scheduling_policy_version"
		if _, given := object[version]; given {
			r.require(r.integer(version) == SchedulingPolicyVersion, version, fmt.Sprint(SchedulingPolicyVersion))
		}
	default:
		return nil, fmt.Errorf("there is no role %q", role)
	}
	return fields, r.finish()
}

// A fieldReader collects the faults of an object while its fields are taken.
type fieldReader struct {
	object map[string]any
	taken  []string
	faults []error
}

func (r *fieldReader) take(name string) any {
	r.taken = append(r.taken, name)
	return r.object[name]
}

func (r *fieldReader) require(holds bool, name, want string) {
	if _, given := r.object[name]; !given {
		r.faults = append(r.faults, fmt.Errorf("the field %q is missing: it must be %s", name, want))
	} else if !holds {
		r.faults = append(r.faults, fmt.Errorf("the field %q must be %s", name, want))
	}
}

func (r *fieldReader) text(name string) string {
	text, isText := r.take(name).(string)
	r.require(isText, name, "a string")
	return text
}

func (r *fieldReader) integer(name string) int64 {
	number, isNumber := r.take(name).(float64)
	r.require(isNumber && number == math.Trunc(number), name, "an integer")
	return int64(number)
}

func (r *fieldReader) index(name string) int64 {
	number, isNumber := r.take(name).(float64)
	r.require(isNumber && number == math.Trunc(number) && number >= 0, name, "an integer from 0")
	return int64(number)
}

func (r *fieldReader) identity(name string) graph.ID {
	text, _ := r.take(name).(string)
	id, err := graph.ParseID(text)
	plain := regexp.MustCompile(`^[a-z0-9-]+$`).MatchString(text)
	r.require(err == nil && plain, name, "an identity, mw1-<kind>-<64 hexadecimal digits>, in lower case")
	return id
}

func (r *fieldReader) mapping(name string) []byte {
	object, isObject := r.take(name).(map[string]any)
	text, err := canon.Encode(object)
	r.require(isObject && err == nil, name, "an object")
	return text
}

func (r *fieldReader) finish() error {
	for _, name := range slices.Sorted(maps.Keys(r.object)) {
		if !slices.Contains(r.taken, name) {
			r.faults = append(r.faults, fmt.Errorf("unknown field %.80q; %s", name, diag.Suggest(name, r.taken)))
		}
	}
	return errors.Join(r.faults...)
}
