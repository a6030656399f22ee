package record

import (
	"encoding/json"
	"errors"
	"hash/crc32"
	"reflect"
	"testing"
	"time"

	"metewand/graph"
	"metewand/rules/record/wire"
)

// fill sets every field to something that is not zero, so that one that the codec forgets shows.
func fill(v reflect.Value, next *int64) {
	*next++
	digest := graph.Sum([]byte{byte(*next)})
	switch v.Interface().(type) {
	case time.Time:
		v.Set(reflect.ValueOf(time.Unix(*next, *next).UTC()))
	case json.RawMessage:
		v.SetBytes([]byte(`{"a":1}`))
	case graph.File:
		v.Set(reflect.ValueOf(graph.File{Path: "a", Digest: digest, Size: 1, Executable: true, Data: []byte{byte(*next)}}))
	case graph.ID:
		v.Set(reflect.ValueOf(graph.ID{Kind: "some-kind", Digest: digest}))
	case graph.Digest, graph.Key:
		v.Set(reflect.ValueOf(digest).Convert(v.Type()))
	case Kind:
		v.SetString(string(Execute))
	default:
		fillPlain(v, next)
	}
}

func fillPlain(v reflect.Value, next *int64) {
	switch v.Kind() {
	case reflect.Struct:
		for _, field := range v.Fields() {
			fill(field, next)
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), next)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), next)
	case reflect.Map:
		item := reflect.New(v.Type().Elem()).Elem()
		fill(item, next)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("key"), item)
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(*next).Convert(v.Type()))
	}
}

func filled[T any]() *T {
	value := new(T)
	fill(reflect.ValueOf(value).Elem(), new(int64))
	return value
}

func TestEveryFieldSurvivesTheCodec(t *testing.T) {
	for _, action := range []*Action{filled[Action](), {ID: graph.NewID(ActionKind, nil), Kind: Prepare}} {
		if got, err := DecodeAction(AppendAction([]byte("before"), action)[6:]); !reflect.DeepEqual(got, action) {
			t.Errorf("got %+v, want %+v: %v", got, action, err)
		}
	}
	for _, attempt := range []*Attempt{filled[Attempt](), {}} {
		if got, err := DecodeAttempt(AppendAttempt(nil, attempt)); !reflect.DeepEqual(&got, attempt) || err != nil {
			t.Errorf("got %+v, want %+v: %v", got, attempt, err)
		}
	}
}

func TestEveryFlipAndCutIsNoticed(t *testing.T) {
	data := AppendAction(nil, filled[Action]())
	for i := range data {
		if _, err := DecodeAction(data[:i]); err == nil {
			t.Fatalf("a cut at %d was believed", i)
		}
		data[i] ^= 1
		if _, err := DecodeAction(data); err == nil {
			t.Fatalf("a flip at %d was believed", i)
		}
		data[i] ^= 1
	}
}

func reclosed(content []byte) []byte { return new(wire.Writer(content)).Close(0) }

func TestIntactRecordsAreStillValidated(t *testing.T) {
	data := AppendAction(nil, filled[Action]())
	data[0]++
	if _, err := DecodeAction(reclosed(data[:len(data)-crc32.Size])); !errors.Is(err, ErrNewer) {
		t.Errorf("a later version: %v", err)
	}
	for name, spoil := range map[string]func(*Action){
		"a path that leaves":      func(a *Action) { a.Output[0].Path = "../a" },
		"other bytes":             func(a *Action) { a.Log.Data[0]++ },
		"an identity that leaves": func(a *Action) { a.ID.Kind = "../a" },
		"malformed metrics":       func(a *Action) { a.Evaluation.Metrics = []byte("{") },
	} {
		action := filled[Action]()
		spoil(action)
		if _, err := DecodeAction(AppendAction(nil, action)); err == nil {
			t.Errorf("%s was believed", name)
		}
	}
}

func FuzzDecodeAction(f *testing.F) {
	seed := AppendAction(nil, filled[Action]())
	f.Add(seed[:len(seed)-crc32.Size])
	f.Fuzz(func(t *testing.T, content []byte) {
		action, err := DecodeAction(reclosed(content[:len(content):len(content)]))
		if err != nil {
			return
		}
		if again, err := DecodeAction(AppendAction(nil, action)); !reflect.DeepEqual(again, action) {
			t.Fatalf("got %+v, want %+v: %v", again, action, err)
		}
	})
}

func BenchmarkCodec(b *testing.B) {
	action := filled[Action]()
	data := AppendAction(nil, action)
	b.Run("encode", func(b *testing.B) {
		for b.Loop() {
			data = AppendAction(data[:0], action)
		}
	})
	b.Run("decode", func(b *testing.B) {
		for b.Loop() {
			if _, err := DecodeAction(data); err != nil {
				b.Fatal(err)
			}
		}
	})
}
