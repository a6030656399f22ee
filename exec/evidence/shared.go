package evidence

import (
	"encoding/json"
	"errors"
	"io/fs"

	"metewand/graph"
	"metewand/rules/record"
	"metewand/rules/record/wire"
)

// cacheLimit bounds each map of what repeats. A full one starts afresh.
const cacheLimit = 4096

// The table `shared` holds, once and by digest, what many records repeat: the
// common part of actions, the parts of recipes and the grounds of slots.
type sharedCache struct {
	stored  map[string]int64 // known to be in the table
	bodies  map[int64][]byte
	grounds map[int64]*grounds
}

func remember[K comparable, V any](cache *map[K]V, key K, value V) {
	if *cache == nil || len(*cache) >= cacheLimit {
		*cache = map[K]V{}
	}
	(*cache)[key] = value
}

// put stores a body under its digest, and repairs one that differs.
func (w *writer) put(table string, id int64, body []byte) error {
	return w.exec("INSERT INTO "+table+" VALUES (?, ?) ON CONFLICT DO UPDATE SET body = excluded.body WHERE body IS NOT excluded.body", id, body)
}

func (db *database) get(table string, id int64) (body []byte, err error) {
	found, err := db.first("SELECT body FROM "+table+" WHERE id = ?", list(id), &body)
	if err == nil && !found {
		err = damaged("a record among the "+table, fs.ErrNotExist)
	}
	return body, err
}

func (w *writer) share(body []byte) (int64, error) {
	if id, ok := w.shared.stored[string(body)]; ok {
		return id, nil
	}
	id := short(graph.Sum(body))
	remember(&w.shared.stored, string(body), id)
	return id, w.put("shared", id, body)
}

var errDigest = errors.New("it does not match its digest")

func (db *database) sharedBody(id int64) ([]byte, error) {
	if body, ok := db.shared.bodies[id]; ok {
		return body, nil
	}
	body, err := db.get("shared", id)
	if err != nil {
		return nil, err
	}
	if short(graph.Sum(body)) != id {
		return nil, damaged("a part that records share", errDigest)
	}
	remember(&db.shared.bodies, id, body)
	return body, nil
}

func (w *writer) putRecipe(recipe graph.Recipe) error {
	var body, text wire.Writer
	body.Text(recipe.Kind)
	body.Count(len(recipe.Parts))
	for _, part := range recipe.Parts {
		text = text[:0]
		text.Text(part.Name)
		text.Text(part.Value)
		id, err := w.share(text.Close(0))
		if err != nil {
			return err
		}
		body.Int(id)
	}
	return w.put("recipes", short(recipe.Key()), body.Close(0))
}

// recipeParts reads the body of a recipe as far as the shared parts that it cites.
func recipeParts(body []byte) (kind string, parts []int64, err error) {
	r := wire.Open(body)
	kind = r.Text()
	for range r.Length(1) {
		parts = append(parts, r.Int())
	}
	return kind, parts, r.Done()
}

func (db *database) recipe(id int64) (recipe graph.Recipe, err error) {
	body, err := db.get("recipes", id)
	if err != nil {
		return recipe, err
	}
	kind, parts, err := recipeParts(body)
	if err != nil {
		return recipe, damaged("a recipe", err)
	}
	recipe.Kind = kind
	for _, part := range parts {
		text, err := db.sharedBody(part)
		if err != nil {
			return graph.Recipe{}, err
		}
		r := wire.Open(text)
		recipe.Add(r.Text(), r.Text())
	}
	if short(recipe.Key()) != id {
		return graph.Recipe{}, damaged("a recipe", errDigest)
	}
	return recipe, nil
}

func (w *writer) putFootprint(footprint record.Footprint) error {
	if len(footprint) == 0 {
		return nil
	}
	body, err := json.Marshal(footprint)
	if err != nil {
		return err
	}
	return w.put("footprints", short(footprint.Digest()), body)
}

func (db *database) footprint(id int64) (footprint record.Footprint, err error) {
	if id == 0 {
		return nil, nil
	}
	body, err := db.get("footprints", id)
	if err != nil {
		return nil, err
	}
	if json.Unmarshal(body, &footprint) != nil || short(footprint.Digest()) != id {
		return nil, damaged("a footprint", errDigest)
	}
	return footprint, nil
}

// Recipe returns a stored recipe, and false if it is missing or damaged.
func (s *Store) Recipe(key graph.Key) (graph.Recipe, bool, error) {
	recipe, err := view(s, func(db *database) (graph.Recipe, error) { return db.recipe(short(key)) })
	return recipe, err == nil && recipe.Key() == key, unlessRecordDamage(err)
}

// Footprint returns a stored footprint, and false if it is missing or damaged. The zero digest gives the empty one.
func (s *Store) Footprint(digest graph.Digest) (record.Footprint, bool, error) {
	footprint, err := view(s, func(db *database) (record.Footprint, error) { return db.footprint(short(digest)) })
	return footprint, err == nil && footprint.Digest() == digest, unlessRecordDamage(err)
}

// unlessRecordDamage drops the error of one damaged record, which callers treat as missing.
func unlessRecordDamage(err error) error {
	if _, ours := errors.AsType[*damageError](err); ours && sqliteCode(err) == 0 {
		return nil
	}
	return err
}

// checked closes bytes with a checksum, and unchecked takes them back.
func checked(data []byte) []byte {
	var w wire.Writer
	w.Bytes(data)
	return w.Close(0)
}

func unchecked(body []byte) ([]byte, error) {
	r := wire.Open(body)
	data := r.Bytes()
	return data, r.Done()
}

// scanBodies visits a table of bodies by digest.
func (db *database) scanBodies(table string, visit func(id int64, body []byte) error) error {
	var id int64
	var body []byte
	return db.scan("SELECT id, body FROM "+table, nil, list(&id, &body), func() error { return visit(id, body) })
}
