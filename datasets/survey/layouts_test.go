package survey

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	. "github.com/traitfold/traitfold/datasets/internal/gridtest"
	"github.com/traitfold/traitfold/spec"
)

func statements(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf("I am someone who... is %c%c, kind.", 'a'+i%26, 'a'+i/26)
	}
	return names
}

func TestRangesAndLists(t *testing.T) {
	clean := Synthetic("bfi2", 30, 1)
	want, texts := scores(t, clean, spec.Data{}), statements(60)
	fromFour := clean.Named(Numbered("Q%d", 63)[3:]).Beside("Q1", "Q2", "Q3")
	halves := clean.Named(slices.Concat(Numbered("Q4_%d", 30), Numbered("Q5_%d", 30)))
	sections := clean.Named(slices.Concat(Numbered("a [SQ%d]", 30), Numbered("b [SQ%d]", 60)[30:]))
	for i, c := range []struct {
		grid  Grid
		items spec.Words
	}{
		{fromFour, spec.Words{"Q4..Q63"}},
		{fromFour.Mirrored(), spec.Words{"q4 .. q63"}},
		{clean.Named(Numbered("Q%d", 63)[3:]), spec.Words{"Q{n}"}},
		{clean.Named(texts), spec.Words{texts[0] + ".." + texts[59]}},
		{clean.Named(texts), nil},
		{clean.Named(texts).Mirrored(), texts},
		{halves, spec.Words{"Q4_1..Q4_30", "Q5_1..Q5_30"}},
		{halves, spec.Words{"Q4_1..Q4_30,Q5_1..Q5_29,Q5_30"}},
		{halves, spec.Words{"Q4_1..Q5_30"}},
		{sections, spec.Words{"*[SQ{n}]"}},
		{sections, nil},
	} {
		if scores(t, c.grid, spec.Data{Inventory: "bfi2", Items: c.items}) != want {
			t.Errorf("layout %d gives other scores", i)
		}
	}
	if scores(t, fromFour, spec.Data{Items: spec.Words{"Q4..Q63"}}) != want {
		t.Error("a range alone gives other scores")
	}
	swapped := fromFour.Beside()
	swapped[0][10], swapped[0][11] = swapped[0][11], swapped[0][10]
	for message, c := range map[string]struct {
		grid  Grid
		items string
	}{
		"gives the 59 columns Q5 to Q63, and the BFI-2 has 60 items": {fromFour, "Q5..Q63"},
		`"Q4..Q64" is no single column`:                              {fromFour, "Q4..Q64"},
		"names a column twice":                                       {fromFour, "Q4..Q62,Q5"},
		"do not fit":                                                 {fromFour, "Q3..Q62"},
		"not in the order of their numbers":                          {swapped, "Q4..Q63"},
	} {
		_, err := read(t, c.grid, spec.Data{Inventory: "bfi2", Items: spec.Words{c.items}})
		Mentions(t, err, message)
	}
}

// long gives a row for each answer, with each person's items in an order of their own.
func long(g Grid, name func(item int) string) Grid {
	random := rand.New(rand.NewPCG(1, 1))
	rows := Grid{{"worker", "question", "response"}}
	for _, row := range g[1:] {
		for _, i := range random.Perm(len(row) - 1) {
			rows = append(rows, []string{row[0], name(i + 1), row[i+1]})
		}
	}
	return rows
}

func TestOneRowAnAnswer(t *testing.T) {
	clean := Synthetic("bfi44", 60, 1)
	want, texts := scores(t, clean, spec.Data{}), statements(44)
	columns := map[string]string{"participant": "worker", "item": "question", "answer": "response"}
	numbers, worded := long(clean, strconv.Itoa), long(clean, func(i int) string { return texts[i-1] })
	withTrials := Grid{append([]string{"trial"}, numbers[0]...)}
	for i, row := range numbers[1:] {
		withTrials = append(withTrials, append([]string{strconv.Itoa(1 + i%44)}, row...))
	}
	for i, c := range []struct {
		grid Grid
		data spec.Data
	}{
		{numbers, spec.Data{}},
		{append(Grid{{"Who", "", "What"}}, numbers...), spec.Data{}},
		{long(clean, func(i int) string { return fmt.Sprint("BFI_", i) }), spec.Data{}},
		{long(clean, func(i int) string { return fmt.Sprint(i-1, ".0") }), spec.Data{Inventory: "bfi44", Items: spec.Words{"0..43"}}},
		{withTrials, spec.Data{Columns: columns}},
		{worded, spec.Data{Columns: columns, Items: texts}},
	} {
		if scores(t, c.grid, c.data) != want {
			t.Errorf("layout %d gives other scores", i)
		}
	}
	_, err := read(t, withTrials, spec.Data{})
	Mentions(t, err, "one row an answer", "--columns participant=worker,item=COLUMN,answer=response")
	_, err = read(t, worded, spec.Data{Columns: columns, Items: spec.Words{worded[1][1] + ".." + worded[44][1]}})
	Mentions(t, err, "asked in different orders")
	_, err = read(t, append(slices.Clone(numbers), numbers[3]), spec.Data{Columns: columns})
	Mentions(t, err, "a.csv:2642: worker 001 answers", "on line 4 and again here")
	numbers[100][2] = "9"
	_, err = read(t, numbers, spec.Data{Columns: columns})
	Mentions(t, err, "a.csv:101: column "+numbers[100][1]+": 9 is outside")
}

func TestRowsThatCount(t *testing.T) {
	before, after := Synthetic("bfi2", 30, 1), Synthetic("bfi2", 30, 2)
	both := Grid{append([]string{"wave", "done"}, before[0]...)}
	for i := range before[1:] {
		both = append(both, append([]string{"post", "1"}, after[i+1]...), append([]string{" Pre", "1.0"}, before[i+1]...))
	}
	if scores(t, both, spec.Data{Keep: map[string]spec.Words{"Wave": {"pre", "t1"}, "done": {"1"}}}) != scores(t, before, spec.Data{}) {
		t.Error("other rows are kept")
	}
	q, _ := read(t, both, spec.Data{})
	Mentions(t, q.Notes, "30 ids are repeated, and each row is scored")
	_, err := read(t, both, spec.Data{Keep: map[string]spec.Words{"wave": {"before"}}})
	Mentions(t, err, `--keep leaves no row; they have wave "Pre", wave "post"`)
	_, err = read(t, both, spec.Data{Keep: map[string]spec.Words{"time": {"1"}}})
	Mentions(t, err, "there is no column named time")
}

func TestAnIDHeadingInTheSecondRow(t *testing.T) {
	clean := Synthetic("bfi2", 30, 1)
	for heading, columns := range map[string]map[string]string{"Participant ID": nil, "Your code": {"participant": "your code"}} {
		g := slices.Insert(clean.Named(Numbered("%d", 60)), 1, append([]string{heading}, statements(60)...))
		g[0][0] = ""
		if scores(t, g, spec.Data{Columns: columns}) != scores(t, clean, spec.Data{}) {
			t.Errorf("%s gives other ids", heading)
		}
	}
}
