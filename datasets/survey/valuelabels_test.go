package survey

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/traitfold/traitfold/datasets/internal/gridtest"
	"github.com/traitfold/traitfold/internal/testenv"
	"github.com/traitfold/traitfold/spec"
)

type valueLabels map[int]string

// saveSPSS saves a table with labels for the columns whose names start with a key of labels.
func saveSPSS(t *testing.T, g Grid, labels map[string]valueLabels) string {
	t.Helper()
	var variables []map[string]any
	for i, name := range g[0] {
		v := map[string]any{"type": "NUMERIC", "name": name}
		if strings.Trim(g[1][i], "0123456789") != "" {
			v["type"] = "STRING"
		}
		var categories []map[string]any
		for code, label := range labels[strings.TrimRight(name, "0123456789")] {
			categories = append(categories, map[string]any{"code": code, "label": label})
		}
		if categories != nil {
			v["categories"] = categories
		}
		variables = append(variables, v)
	}
	described, err := json.Marshal(map[string]any{"type": "SPSS", "variables": variables})
	if err != nil {
		t.Fatal(err)
	}
	convert := exec.Command(testenv.Program(t, "readstat"), "a.csv", "a.json", "a.sav")
	convert.Dir = Save(t, map[string]string{"a.csv": g.String(), "a.json": string(described)})
	if said, err := convert.CombinedOutput(); err != nil {
		t.Fatal(err, string(said))
	}
	return filepath.Join(convert.Dir, "a.sav")
}

func TestValueLabels(t *testing.T) {
	clean := Synthetic("bfi2", 30, 1)
	for _, row := range clean[1:] {
		row[0] = "p" + row[0]
	}
	turned := clean.Edit(func(_, _ int, cell string) string { return Turn(cell) })
	shifted := clean.Edit(func(_, _ int, cell string) string { return "1" + cell })
	words := []string{"Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"}
	up, down, from11 := valueLabels{}, valueLabels{}, valueLabels{}
	for i, word := range words {
		up[1+i], down[5-i], from11[11+i] = word, word, word
	}
	ends := valueLabels{1: words[4], 5: words[0]}

	long := Grid{{"participant", "item", "answer", "wave"}}
	labels := map[string]valueLabels{"participant": {}, "answer": down, "wave": {1: "pre"}}
	for person, row := range turned[1:] {
		labels["participant"][person] = row[0]
		for item, cell := range row[len(row)-60:] {
			long = append(long, []string{fmt.Sprint(person), fmt.Sprint("bfi", item+1), cell, "1"})
		}
	}
	inLong := func(wave string) spec.Data {
		return spec.Data{Columns: map[string]string{"item": "item", "answer": "answer"}, Keep: map[string]spec.Words{"wave": {wave}}}
	}

	want := scores(t, clean, spec.Data{})
	for name, c := range map[string]struct {
		grid    Grid
		labels  map[string]valueLabels
		data    spec.Data
		refusal string
	}{
		"as usual":          {clean, map[string]valueLabels{"bfi": up}, spec.Data{}, ""},
		"another language":  {clean, map[string]valueLabels{"bfi": {1: "nein", 5: "ja"}}, spec.Data{}, ""},
		"1 agrees":          {turned, map[string]valueLabels{"bfi": down}, spec.Data{}, ""},
		"1 agrees, stated":  {turned, map[string]valueLabels{"bfi": down}, spec.Data{Agree: spec.Low}, ""},
		"stated wrongly":    {turned, map[string]valueLabels{"bfi": down}, spec.Data{Agree: spec.High}, ""},
		"codes from 11":     {shifted, map[string]valueLabels{"bfi": from11}, spec.Data{}, ""},
		"ends, stated":      {turned, map[string]valueLabels{"bfi": ends}, spec.Data{Agree: spec.Low}, ""},
		"ends":              {turned, map[string]valueLabels{"bfi": ends}, spec.Data{}, `bfi1: 1 is labelled "Strongly agree", and is not read so; pass --agree low`},
		"long, by its word": {long, labels, inLong("pre"), ""},
		"long, by its code": {long, labels, inLong("1"), ""},
	} {
		q, err := Read(saveSPSS(t, c.grid, c.labels), Options{Data: c.data})
		if c.refusal != "" {
			Mentions(t, err, c.refusal)
			continue
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		var got strings.Builder
		for id, scores := range q.Scores() {
			fmt.Fprintln(&got, id, scores)
		}
		if got.String() != want {
			t.Errorf("%s: the scores differ:\n%.200s", name, got.String())
		}
	}
}
