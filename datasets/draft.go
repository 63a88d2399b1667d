package datasets

import (
	"bytes"
	"cmp"
	_ "embed"
	"maps"
	"math"
	"slices"
	"strings"
	"text/template"

	"go.yaml.in/yaml/v3"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/spec"
)

//go:embed draft.yaml.tmpl
var draftTemplate string

// draft writes the experiment file's text, from as much of the study as could be read.
func (l *loader) draft(name string, data spec.Data, offer Offer) ([]byte, error) {
	levels, traits := aggregation.Levels, []string(nil)
	if l.Key != nil {
		levels, traits = l.Levels, l.Targets(aggregation.Trait)
	}
	if l.Key != nil && l.Key.Items != nil {
		data.Inventory, data.Items = cmp.Or(data.Inventory, l.Key.Name), l.Items
	}
	data.Sheet, data.Columns = cmp.Or(data.Sheet, l.chosen.Sheet), withEntries(l.chosen.Columns, data.Columns)
	people := map[string]bool{}
	for _, s := range l.Samples {
		if s.Labels != nil {
			people[s.Participant] = true
		}
	}
	folds := 10
	if len(people) >= 3 {
		folds = min(folds, len(people))
	}
	some := func(has func(Sample) bool) bool { return slices.ContainsFunc(l.Samples, has) }
	spectral := some(func(s Sample) bool { return s.OpenFace != "" || s.Audio != "" })
	patterns := map[string]string{}
	for _, column := range data.Recordings.Columns() {
		patterns[column] = *data.Recordings.Of(column)
	}
	t, err := template.New("").Funcs(template.FuncMap{"yaml": oneLineYAML}).Parse(draftTemplate)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = t.Execute(&text, map[string]any{
		"Name": name, "Data": data, "Ready": l.Key != nil &&
			l.Key.Items == nil, "Coding": cmp.Or(l.Coding.Used, aggregation.Raw),
		"Traits":  traits,
		"Ages":    slices.ContainsFunc(l.Participants, func(p Participant) bool { return !math.IsNaN(p.Age) }),
		"Genders": slices.ContainsFunc(l.Participants, func(p Participant) bool { return p.Gender != "" }),
		"Folds":   folds, "Levels": levels, "Tasks": l.Tasks[:min(len(l.Tasks), 20)],
		"Partners": some(func(s Sample) bool { return s.Partner != "" }), "Given": some(func(s Sample) bool { return s.Split != "" }),
		"Patterns": patterns, "Sessions": some(func(s Sample) bool { return s.Session != "" }),
		"Inputs": offer.Defaults(l.Study), "Kinds": setOf(offer.Models), "Spectral": spectral,
		"Videos": some(func(s Sample) bool { return s.Video != "" }),
	})
	return text.Bytes(), err
}

// withEntries returns a copy of a map, with more entries.
func withEntries(entries, more map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, entries)
	maps.Copy(all, more)
	return all
}

// oneLineYAML quotes a value where YAML would otherwise read something else.
func oneLineYAML(value any) (string, error) {
	var node yaml.Node
	if err := node.Encode(value); err != nil {
		return "", err
	}
	node.Style |= yaml.FlowStyle
	if strings.ContainsAny(node.Value, "{\n") {
		node.Style = yaml.DoubleQuotedStyle
	}
	text, err := yaml.Marshal(&node)
	return strings.TrimSpace(string(text)), err
}
