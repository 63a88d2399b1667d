package bundle

import (
	"cmp"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/traitfold/traitfold/experiments"
	"github.com/traitfold/traitfold/experiments/redact"
	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/spec"
)

// publicSpec is the experiment without its comments and references, with each table under its bare name, and with
// what was read from the data written out.
func publicSpec(e *experiments.Experiment) spec.Experiment {
	r, public := redact.New(e.Spec, e.Study), *e.Spec
	public.References, public.Models = nil, lists.Map(e.Spec.Models, r.Model)
	public.Inputs = maps.Clone(e.Spec.Inputs)
	for name, in := range public.Inputs {
		public.Inputs[name] = r.Input(in)
	}
	for _, path := range []*string{&public.Data.Participants, &public.Data.Samples, &public.Data.Features, &public.Data.Inventory, &public.Split.File} {
		if *path != "" {
			*path = r.Text(filepath.Base(*path))
		}
	}
	public.Data.Keep = maps.Clone(public.Data.Keep)
	for column, values := range public.Data.Keep {
		public.Data.Keep[column] = lists.Map(values, r.Text)
	}
	public.Data.Recordings = publicPatterns(public.Data.Recordings, r)
	if public.Split.File != "" {
		public.Split.File = foldsFile
	}
	public.Data.Coding = cmp.Or(public.Data.Coding, string(e.Study.Coding.Used))
	return public
}

// yamlOf writes an experiment file, without the keys that are empty. An empty search stays, for it tunes nothing.
func yamlOf(file spec.Experiment) ([]byte, error) {
	var root yaml.Node
	if err := root.Encode(file); err != nil {
		return nil, err
	}
	prune(&root, reflect.ValueOf(file))
	return yaml.Marshal(&root)
}

// prune walks a value beside its YAML, and removes the fields that would read back the same if they were absent.
func prune(node *yaml.Node, value reflect.Value) {
	switch value.Kind() {
	case reflect.Slice:
		for i, item := range node.Content {
			prune(item, value.Index(i))
		}
	case reflect.Map:
		for pair := range slices.Chunk(node.Content, 2) {
			if item := value.MapIndex(reflect.ValueOf(pair[0].Value)); item.IsValid() {
				prune(pair[1], item)
			}
		}
	case reflect.Struct:
		var kept []*yaml.Node
		for pair := range slices.Chunk(node.Content, 2) {
			field, named := fieldOf(value, pair[0].Value)
			if named && omitted(pair[0].Value, field, value) {
				continue
			}
			if named {
				prune(pair[1], field)
			}
			kept = append(kept, pair...)
		}
		node.Content = kept
	}
}

// fieldOf returns the field of a struct that a key names. None names a key of an inline map.
func fieldOf(value reflect.Value, key string) (reflect.Value, bool) {
	for about, field := range value.Fields() {
		name, _, _ := strings.Cut(about.Tag.Get("yaml"), ",")
		if name == key {
			return field, true
		}
	}
	return reflect.Value{}, false
}

func omitted(name string, field, parent reflect.Value) bool {
	if span, ok := parent.Interface().(spec.Range); ok && (name == "min" || name == "max") {
		return len(span.Values) > 0
	}
	return name != "seed" && (field.IsZero() || name == "params" && field.Len() == 0)
}
