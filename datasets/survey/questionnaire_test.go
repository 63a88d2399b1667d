package survey

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "github.com/traitfold/traitfold/datasets/internal/gridtest"
	"github.com/traitfold/traitfold/spec"

	"github.com/traitfold/traitfold/aggregation"
)

func questions(format string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf(format, i+1, "Is "+string(rune('a'+i%26))+string(rune('a'+i/26))+", kind")
	}
	return names
}

// spelling is the value of Items that init would write.
func spelling(t *testing.T, g Grid) spec.Words {
	table, err := Open(filepath.Join(Save(t, map[string]string{"a.csv": g.String()}), "a.csv"), Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer table.Close()
	return table.FindLabels().Items.Spelling(table.Header)
}

func TestItemColumns(t *testing.T) {
	key, _ := aggregation.Builtin("bfi2")
	clean := Synthetic("bfi2", 30, 1)
	want := scores(t, clean, spec.Data{})
	byItem := func(name func(n int, item aggregation.Item) string) (names []string) {
		for i, item := range key.Items {
			names = append(names, name(i+1, item))
		}
		return names
	}
	others := slices.Concat(Numbered("rse%d", 10), Numbered("Q4_%d", 30), Numbered("Q9_%d", 44), Numbered("values_%d", 56), Numbered("panas%02d", 20), []string{"Q3_7_TEXT", "Q1", "x", "x"})
	for _, names := range [][]string{
		Numbered("BFI_%02d", 60), Numbered("self_BFI_%d", 60), Numbered("Q3_%d", 60), Numbered("BFI2.%d", 60), Numbered("%d", 60),
		Numbered("bfi%d_t1", 60), Numbered("BFI[SQ%03d]", 60), Numbered("personality %d", 60),
		questions("%d. %s", 60), questions("I am someone who…\n - %d. %s", 60), questions("Rate from 1 to 5 [%d) %s]", 60), questions("%[2]s (%[1]d)", 60),
		byItem(func(n int, item aggregation.Item) string {
			return fmt.Sprint("bfi_", n, map[bool]string{true: "R"}[item.Reversed])
		}),
		byItem(func(n int, item aggregation.Item) string {
			return fmt.Sprint(strings.ToUpper(item.Trait), "_", (n+4)/5)
		}),
		byItem(func(n int, item aggregation.Item) string { return fmt.Sprint("bfi_", item.Trait[:1], (n+4)/5) }),
		byItem(func(n int, item aggregation.Item) string { return fmt.Sprint("bfi", n, "_", item.Facet) }),
		byItem(func(n int, item aggregation.Item) string { return fmt.Sprint(item.Facet, (n+14)/15) }),
		byItem(func(n int, item aggregation.Item) string { return fmt.Sprint(item.Trait[:1], n) }),
	} {
		for _, g := range []Grid{clean.Named(names), clean.Named(names).Beside(others...).Mirrored()} {
			if _, err := read(t, g, spec.Data{}); err != nil {
				t.Errorf("%q among %d columns: %v", names[6], len(g[0]), err)
			} else if scores(t, g, spec.Data{}) != want || scores(t, g, spec.Data{Items: spelling(t, g), Inventory: "bfi2"}) != want {
				t.Errorf("%q, as %s, gives other scores", names[6], spelling(t, g))
			}
		}
	}

	twoBlocks := clean.Named(questions("%d. %s", 60)).Beside(questions("%d. Feels %s", 10)...)
	reversedToo := clean.Beside("bfi3r", "bfi4_rev")
	qualtrics := slices.Insert(clean.Named(Numbered("Q3_%d", 60)), 1,
		append([]string{"Your code"}, questions("%d. %s", 60)...), slices.Repeat([]string{`{"ImportId":"QID3"}`}, 61))
	titled := slices.Insert(slices.Clone(clean), 0, []string{"Wave 1"}, []string{"", "Extraversion", "Agreeableness", "Conscientiousness", "Neuroticism", "Openness"})
	for i, g := range []Grid{twoBlocks, reversedToo, qualtrics, slices.Delete(slices.Clone(qualtrics), 2, 3), titled, clean.Beside(Numbered("tipi%d", 10)...)} {
		if scores(t, g, spec.Data{}) != want {
			t.Errorf("layout %d gives other scores", i)
		}
	}
	if scores(t, clean.Beside(Numbered("peer_bfi%d", 60)...), spec.Data{Items: spec.Words{"BFI_{n}"}}) != want {
		t.Error("--items picks other columns")
	}
}

func TestInventoryFromColumns(t *testing.T) {
	for _, name := range aggregation.Inventories {
		g := Synthetic(name, 40, 2)
		key, _ := aggregation.Builtin(name)
		g = g.Named(Numbered(strings.ToUpper(wordOf(key))+"_%d", len(key.Items)))
		if q, err := read(t, g.Beside(Numbered("rse%d", 10)...), spec.Data{}); err != nil || q.Key.Name != name {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestHeaderRefusals(t *testing.T) {
	clean := Synthetic("bfi2", 30, 1)
	gap := slices.Replace(Numbered("bfi%d", 60), 6, 7, "seven")
	for _, c := range []struct {
		grid    Grid
		options spec.Data
		want    string
	}{
		{clean.Beside(Numbered("peer_BFI_%d", 60)...), spec.Data{}, `peer_BFI_1 to peer_BFI_60, and bfi1 to bfi60; pass --items "peer_BFI_{n}", or pass --items "bfi{n}"`},
		{clean.Beside(Numbered("informant%d", 60)...), spec.Data{Inventory: "bfi2"}, "2 sets of columns"},
		{clean.Named(gap).Beside(Numbered("peer_bfi%d", 60)...), spec.Data{}, "2 sets of columns"},
		{clean.Named(Numbered("Q3_%d", 60)).Beside(Numbered("bfi%d", 44)...), spec.Data{}, "2 sets of columns"},
		{clean.Named(questions("%d. %s", 60)).Beside(questions("%d. Friend %s", 60)...), spec.Data{}, `pass --items "1. Friend Is aa, kind..60. Friend Is hc, kind", or`},
		{clean.Named(gap).Beside(Numbered("Q%d", 44)...), spec.Data{}, "a.csv:1: the columns bfi1 to bfi60 lack item 7 of the BFI-2"},
		{clean.Beside("BFI_07"), spec.Data{}, "columns 1 (BFI_07) and 9 (bfi7) are the same item"},
		{clean.Beside("bfi61"), spec.Data{}, `go on with bfi61; if bfi1 to bfi60 are its items, pass --inventory bfi2 and pass --items "bfi{n}"`},
		{clean.Named(append([]string{"bfi0"}, Numbered("bfi%d", 59)...)), spec.Data{}, "not numbered from 1; if they are the BFI-2's items in their order, pass --inventory bfi2 and pass --items bfi0..bfi59"},
		{clean, spec.Data{Inventory: "bfi44", Items: spec.Words{"bfi{n}"}}, "are 60 items, like the BFI-2, and the BFI-44 has 44"},
		{Synthetic("bfi44", 30, 1), spec.Data{Inventory: "bfi2"}, "pass --inventory bfi44"},
		{Synthetic("tipi", 30, 1).Named(Numbered("Q%d", 10)), spec.Data{}, "state it with --inventory, by name or as a key file (built in with that many items: bfi10, tipi)"},
		{clean.Named(Numbered("hexaco%d", 60)), spec.Data{}, "do not fit the HEXACO-60"},
		{clean, spec.Data{Items: spec.Words{"q{n}"}}, `no set of columns fits the item pattern "q{n}"`},
		{clean, spec.Data{Items: spec.Words{"bfi"}}, "pattern with one {n}"},
		{clean, spec.Data{Columns: map[string]string{"participant": "code"}}, "no column named code"},
		{clean, spec.Data{Inventory: "bfi3"}, "neither built in nor a key file"},
		{clean[:4], spec.Data{}, "cannot tell whether the answers are raw or already reversed: too few rows; pass --coding raw"},
		{clean[:1], spec.Data{}, "no answers below the header"},
	} {
		_, err := read(t, c.grid, c.options)
		Mentions(t, err, c.want)
	}
}

func TestAnItemThatNobodyAnsweredLeavesTheCodingToTheOthers(t *testing.T) {
	without := func(items int) Grid {
		return Synthetic("tipi", 300, 1).Edit(func(_, item int, cell string) string {
			if item <= items {
				return ""
			}
			return cell
		}).Named(Numbered("tipi%d", 10))
	}
	if q, err := read(t, without(1), spec.Data{}); err != nil || q.Coding.Evidence.Verdict != aggregation.Raw {
		t.Errorf("without one item: %v", err)
	}
	_, err := read(t, without(3), spec.Data{})
	Mentions(t, err, "too few people answered both a forward and a reversed item of every trait")
}

func TestAnswerSpellings(t *testing.T) {
	clean := Synthetic("bfi2", 30, 1).Blanked()
	want := scores(t, clean, spec.Data{})
	dir := Save(t, map[string]string{
		"de.yaml":    "base: bfi2\nanswers: {Gar nicht: 1, eher nicht: 2, teils/teils: 3, eher: 4, völlig: 5}",
		"zero.yaml":  "{base: bfi2, answers: {0: 1, 1: 2, 2: 3, 3: 4, 4: 5}}",
		"signs.yaml": "base: bfi2\nanswers: {'--': 1, '-': 2, '0': 3, '+': 4, '++': 5}",
	})
	for spellings, o := range map[string]spec.Data{
		"NA|1.0|2.0| 3|4,0|５": {},
		"|DISAGREE STRONGLY|Disagree a little|Neutral; no opinion|agree a little|Agree strongly.":          {},
		"n/a|Strongly disagree|Somewhat disagree|Neither agree nor disagree|Somewhat agree|Strongly agree": {},
		"|1 - Disagree strongly|2|Neutral (3)|4. Agree a little|5 = Agree strongly":                        {},
		"-9|1|2|3|4|5":                {Missing: []string{"99", "-9"}},
		"0|1|2|3|4|5":                 {Missing: []string{"0"}},
		"Prefer not to say|1|2|3|4|5": {Missing: []string{"prefer not to say"}},
		"|gar nicht|Eher nicht|teils / teils|eher|VO\u0308LLIG": {Inventory: filepath.Join(dir, "de.yaml")},
		"|0|1.0|2|3|4": {Inventory: filepath.Join(dir, "zero.yaml")},
		"|--|-|0|+|++": {Inventory: filepath.Join(dir, "signs.yaml")},
	} {
		if scores(t, spelled(clean, spellings), o) != want {
			t.Errorf("%s gives other scores", spellings)
		}
	}
	for spellings, message := range map[string]string{
		"|0|1|2|3|4":                   "the answers seem coded 0 to 4, and the BFI-2's scale is 1 to 5; add 1 to each, or give as the inventory a key file that holds {base: bfi2, answers: {0: 1, 1: 2, 2: 3, 3: 4, 4: 5}}",
		"0|1|2|3|4|5":                  `0 is outside the BFI-2's scale of 1 to 5; if 0 means "no answer", pass --missing 0`,
		"99|1|2|3|4|5":                 "pass --missing 99",
		"|1|2|3|4|yes":                 `"yes" is neither a number nor one of the scale's answers`,
		"|1|2|3|4|2 - Agree strongly":  "neither a number nor",
		"Agree|1|2|3|Somewhat agree|5": "would both be 4",
	} {
		_, err := read(t, spelled(clean, spellings), spec.Data{})
		Mentions(t, err, message)
	}
	_, err := read(t, spelled(clean, "|0|1|2|3|4"), spec.Data{Missing: []string{"0"}})
	Mentions(t, err, "seem coded 0 to 4")
}

// spelled writes a missing answer and the answers 1 to 5 in other ways.
func spelled(g Grid, spellings string) Grid {
	return g.Edit(func(_, _ int, cell string) string {
		n, _ := strconv.Atoi(cell)
		return strings.Split(spellings, "|")[n]
	})
}

func TestKeyTable(t *testing.T) {
	answers := Grid{{"id", "q1", "q2", "q3"}, {"a", "0", "3", "2.5"}, {"a", "3", "0", "3"}}
	for key, want := range map[string]string{
		"Item;Trait;Reversed;Min;Max\n2;Grit;yes;0;3\n1;grit;0;;\n3;Hope;0;;\n": "a [0 2.5]\na [3 3]\n",
		"item,trait,reversed\n1,grit,0\n":                                       "add columns min and max",
		"item,trait,reversed,min,max\n1,grit,1,0,3\n2,grit,-1,0,3\n":            `key.csv:3: column reversed: "-1" does not say`,
		"item,trait,reversed,min,max\n1,grit,1,0,3\n1,grit,0,0,3\n":             "key.csv:3: item 1 is also on line 2",
	} {
		o := spec.Data{Inventory: filepath.Join(Save(t, map[string]string{"key.csv": key}), "key.csv"), Coding: "raw"}
		if _, err := read(t, answers, o); err != nil {
			Mentions(t, err, want)
		} else {
			Mentions(t, scores(t, answers, o), want)
		}
	}
}

func FuzzQuestionnaire(f *testing.F) {
	ten := Synthetic("bfi10", 2, 1)
	f.Add(ten.String(), "", false)
	f.Add(spelled(ten, "|disagree|2.5|Neutral (3)|NA|5").Named(questions("%d. %s", 10)).String(), "{n}*", true)
	f.Add(ten.Named(strings.Fields("e1 a1 c1 n1 o1 e2r a2 c2 n2 o2")).String(), "{scale}{n}", true)
	path := filepath.Join(f.TempDir(), "a.csv")
	f.Fuzz(func(t *testing.T, text, items string, stated bool) {
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		q, err := Read(path, Options{Data: spec.Data{Items: spec.Words{items}, Coding: "raw", Inventory: map[bool]string{true: "bfi10"}[stated]}})
		if err != nil {
			return
		}
		for id, scores := range q.Scores() {
			if slices.ContainsFunc(scores, func(x float64) bool { return !math.IsNaN(x) && (x < q.Key.Min || x > q.Key.Max) }) {
				t.Fatalf("%s scores %v", id, scores)
			}
		}
	})
}
