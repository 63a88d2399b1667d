package spec

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// What a column of the participants can be, besides a trait or a facet.
const (
	Participant = "participant"
	Age         = "age"
	Gender      = "gender"
	Item        = "item" // with Answer, in a table with one row an answer
	Answer      = "answer"
)

// Roles lists those names.
var Roles = []string{Participant, Age, Gender, Transcript, Item, Answer}

// The end of the scale that means "agree".
const (
	Low  = "low"
	High = "high"
)

// Words is a list that may be written as its one entry.
type Words []string

// UnmarshalYAML reads a list or a single value.
func (w *Words) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*w = Words{node.Value}
		return nil
	}
	return node.Decode((*[]string)(w))
}

// MarshalYAML writes a list of one as its entry.
func (w Words) MarshalYAML() (any, error) {
	if len(w) == 1 {
		return w[0], nil
	}
	return []string(w), nil
}

// Normalise gives the fixed words one spelling.
func (d *Data) Normalise() {
	lower := func(word string) string { return strings.ToLower(strings.TrimSpace(word)) }
	d.Coding, d.Agree = lower(d.Coding), lower(d.Agree)
	if slices.Equal(d.Items, Words{""}) {
		d.Items = nil
	}
	for _, name := range slices.Sorted(maps.Keys(d.Columns)) {
		if role := lower(name); role != name && slices.Contains(Roles, role) {
			d.Columns[role] = d.Columns[name]
			delete(d.Columns, name)
		}
	}
}

func (c *checker) data() {
	d := c.Data
	c.require(d.Participants != "", At{"data"},
		"data.participants is missing; name the file with a row for each person")
	if d.Coding != "" {
		c.oneOf(d.Coding, At{"data", "coding"}, "raw", "keyed")
	}
	if d.Agree != "" {
		c.oneOf(d.Agree, At{"data", "agree"}, Low, High)
	}
	for _, column := range slices.Sorted(maps.Keys(d.Keep)) {
		c.require(len(d.Keep[column]) > 0, At{"data", "keep", column},
			`data.keep: %s has no value; give one or a list, with "" for an empty cell`, column)
	}
	c.patterns()
}
