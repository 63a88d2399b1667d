package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/invopop/jsonschema"
	"github.com/xeipuuv/gojsonschema"
	"go.yaml.in/yaml/v3"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/audit"
	"github.com/traitfold/traitfold/features"
	"github.com/traitfold/traitfold/models"
	"github.com/traitfold/traitfold/runners"
	"github.com/traitfold/traitfold/spec"
)

// experimentSchema reflects spec's types, and adds the words, limits and defaults that their checks know.
func experimentSchema(t *testing.T) []byte {
	reflector := jsonschema.Reflector{
		FieldNameTag: "yaml", DoNotReference: true, Anonymous: true, RequiredFromJSONSchemaTags: true,
		Mapper: func(kind reflect.Type) *jsonschema.Schema {
			if kind == reflect.TypeFor[string]() { // YAML reads 7 as text where text is wanted
				return &jsonschema.Schema{Extras: map[string]any{"type": []string{"string", "number"}}}
			}
			if kind == reflect.TypeFor[spec.Words]() {
				return &jsonschema.Schema{Extras: map[string]any{"type": []string{"string", "number", "boolean", "array"}}}
			}
			return nil
		},
	}
	root := reflector.Reflect(&spec.Experiment{})
	root.Version, root.Title = "http://json-schema.org/draft-07/schema#", "A traitfold experiment file"
	at := func(path string) *jsonschema.Schema {
		s := root
		for key := range strings.SplitSeq(path, ".") {
			if s = s.Properties.Value(key); s.Items != nil {
				s = s.Items
			}
		}
		return s
	}
	root.Required, at("data").Required, at("models").Required = []string{"data"}, []string{"participants"}, []string{"kind"}
	list := root.Properties.Value("models") // empty as init writes it for a study with no inputs
	list.Type, list.Extras = "", map[string]any{"type": []string{"array", "null"}}

	input := root.Properties.Value("inputs").AdditionalProperties
	input.AdditionalProperties = nil // each kind has settings of its own
	for _, kind := range features.KindNames() {
		input.Properties.Value("kind").Enum = append(input.Properties.Value("kind").Enum, kind)
	}
	kinds := []string{spec.Command}
	for _, kind := range models.Kinds() {
		if kind.Name != spec.Baseline {
			kinds = append(kinds, kind.Name)
		}
	}
	for path, words := range map[string][]string{
		"data.coding": {"raw", "keyed"}, "data.agree": {spec.Low, spec.High},
		"split.partners": {spec.Strict, spec.Ignore}, "spectral.audio": {spec.Envelope, spec.Waveform},
		"models.kind": kinds, "controls": spec.Controls, "accept": audit.Checks,
	} {
		for _, word := range words {
			at(path).Enum = append(at(path).Enum, word)
		}
	}
	for _, level := range aggregation.Levels {
		at("levels").Enum = append(at("levels").Enum, level)
	}
	at("split.folds").Maximum = json.Number(fmt.Sprint(spec.MaxFolds))
	at("split.repeats").Minimum = "1"
	at("sweep.trials").Minimum, at("sweep.trials").Maximum = "1", json.Number(fmt.Sprint(spec.MaxTrials))
	e, _ := spec.Parse("", []byte("{}"))
	for path, value := range map[string]any{
		"seed": e.Seed, "split.folds": e.Split.Folds, "split.repeats": e.Split.Repeats,
		"split.partners": e.Split.Partners, "spectral.audio": e.Spectral.Audio, "sweep.trials": e.Sweep.Trials,
	} {
		at(path).Default = value
	}
	text, err := json.MarshalIndent(root, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	return append(text, '\n')
}

// validate holds an experiment file against the schema.
func validate(t *testing.T, text string) error {
	var document any
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return err
	}
	result, err := gojsonschema.Validate(gojsonschema.NewBytesLoader(experimentSchema(t)), gojsonschema.NewGoLoader(document))
	if err != nil {
		t.Fatal(err)
	}
	for _, problem := range result.Errors() {
		err = errors.Join(err, errors.New(problem.String()))
	}
	return err
}

func TestTheSchemaIsCurrent(t *testing.T) {
	isCurrent(t, "docs/experiment.schema.json", string(experimentSchema(t)))
}

func TestTheSchemaTakesWhatInitWritesAndRefusesSlips(t *testing.T) {
	t.Parallel()
	l := newUser(t, runners.Local)
	l.writeSurvey(".")
	l.run(0, "init")
	written := l.read(l.path("experiment.yaml"))
	l.check(validate(t, written))
	for right, slip := range map[string]string{"folds: 10": "fold: 10", "kind: mlp": "kind: mpl", "trials: 10": "trials: ten", "  participants:": "  #"} {
		if validate(t, strings.Replace(written, right, slip, 1)) == nil {
			t.Errorf("%q passes in place of %q", slip, right)
		}
	}
}
