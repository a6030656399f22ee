package evidence

import (
	"encoding/json"
	"fmt"

	"metewand/rules/record"
)

// An experimentBody is what is stored of an experiment.
type experimentBody struct {
	record.Experiment
	// Slots counts those of the whole plan. The ones that have no candidate here are pending.
	Slots int `json:"slots,omitempty"`
}

// An experimentRow is a stored experiment. Where it cannot be read, it has only its name and fault says why.
type experimentRow struct {
	experimentBody
	id     int64
	active bool
	fault  error
}

func (db *database) experiments() (rows []experimentRow, err error) {
	var row experimentRow
	var name string
	var body []byte
	err = db.scan("SELECT id, name, active, body FROM experiments ORDER BY id", nil, list(&row.id, &name, &row.active, &body), func() error {
		row.experimentBody, row.fault = blankExperiment(name), nil
		text, err := unchecked(body)
		if err == nil {
			err = json.Unmarshal(text, &row.experimentBody)
		}
		if err == nil && row.Name != name {
			err = errDigest
		}
		if err != nil {
			row.fault = damaged("the experiment "+name, err)
		}
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// experimentID returns zero for an experiment that was never declared.
func (db *database) experimentID(name string) (id int64, err error) {
	_, err = db.first("SELECT id FROM experiments WHERE name = ?", list(name), &id)
	return id, err
}

func blankExperiment(name string) experimentBody {
	return experimentBody{Experiment: record.Experiment{Name: name}}
}

func encodeExperiment(experiment experimentBody) []byte {
	text, _ := json.Marshal(experiment) // a manifest's threshold is finite
	return checked(text)
}

func (w *writer) putExperiment(experiment experimentBody, active bool) (int64, error) {
	body := encodeExperiment(experiment)
	id, err := w.experimentID(experiment.Name)
	if err != nil {
		return 0, err
	}
	if id != 0 {
		return id, w.exec("UPDATE experiments SET active = ?2, body = ?3, seal = NULL WHERE id = ?1 AND (active, body) IS NOT (?2, ?3)",
			id, active, body)
	}
	if err := w.exec("INSERT INTO experiments (name, active, body) VALUES (?, ?, ?)", experiment.Name, active, body); err != nil {
		return 0, err
	}
	return w.experimentID(experiment.Name)
}

// Experiments lists the experiments that are not retired, oldest first.
func (s *Store) Experiments() ([]record.Experiment, error) {
	rows, err := view(s, (*database).experiments)
	var experiments []record.Experiment
	for _, row := range rows {
		if row.active {
			experiments = append(experiments, row.Experiment)
		}
	}
	return experiments, err
}

// Retire turns whole experiments into history.
func (t *Turn) Retire(experiments ...string) error {
	return t.write(func(w *writer) error {
		for _, name := range experiments {
			id, err := w.experimentID(name)
			if err == nil {
				err = w.replan(id, nil)
			}
			if err == nil {
				err = w.exec("UPDATE experiments SET active = 0, seal = NULL WHERE id = ? AND active", id)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// PutSeal stores the seal of a declared experiment. Any write to the experiment drops it.
func (t *Turn) PutSeal(experiment string, payload json.RawMessage) error {
	return t.write(func(w *writer) error {
		if err := w.exec("UPDATE experiments SET seal = ? WHERE name = ? AND active", checked(payload), experiment); err != nil || w.dirty() {
			return err
		}
		return fmt.Errorf("the experiment %s cannot be sealed before it is declared", experiment)
	})
}

// Seal returns the seal of an experiment, or nil if it has none or a damaged one. It needs no turn.
func (s *Store) Seal(experiment string) (json.RawMessage, error) {
	return view(s, func(db *database) (json.RawMessage, error) {
		var body []byte
		_, err := db.first("SELECT seal FROM experiments WHERE name = ?", list(experiment), &body)
		if payload, fault := unchecked(body); fault == nil {
			return payload, err
		}
		return nil, err
	})
}
