package survey

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/traitfold/traitfold/aggregation"
	. "github.com/traitfold/traitfold/datasets/internal/gridtest"
	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/spec"
)

// otherStructure draws synthetic answers to a questionnaire that is none of the built-in ones.
func otherStructure(random *rand.Rand) (Grid, string) {
	items, people := []int{10, 44, 60}[random.IntN(3)], 30+random.IntN(371)
	factors := []int{1, 2, 3, 4, 5, 5, 5, 6, 7, 10, 15}[random.IntN(11)]
	layout, reversed := random.IntN(3), []float64{0, 0, 0.25, 0.5}[random.IntN(4)]
	general, habit := 0.7*random.Float64(), 0.4*random.Float64()
	factorOf, loading := make([]int, items), make([]float64, items)
	for i := range items {
		factorOf[i] = []int{i % factors, i * factors / items, random.IntN(factors)}[layout]
		loading[i] = 0.5 + 0.6*random.Float64()
		if random.Float64() < reversed {
			loading[i] *= -1
		}
	}
	g := Grid{append([]string{"id"}, Numbered("Q%d", items)...)}
	for p := range people {
		shared, agreeing, levels := random.NormFloat64(), random.NormFloat64(), make([]float64, factors)
		for f := range levels {
			levels[f] = general*shared + math.Sqrt(1-general*general)*random.NormFloat64()
		}
		row := []string{strconv.Itoa(p)}
		for i := range items {
			x := 3 + loading[i]*(0.4+levels[factorOf[i]]) + habit*agreeing + 0.8*random.NormFloat64()
			row = append(row, strconv.Itoa(max(1, min(5, int(math.Round(x))))))
		}
		g = append(g, row)
	}
	return g, fmt.Sprintf("%d people, %d items, %d factors in layout %d, %v reversed", people, items, factors, layout, reversed)
}

// readAt reads many tables through one file.
func readAt(t *testing.T, path string, g Grid, d spec.Data) (*Questionnaire, error) {
	if err := os.WriteFile(path, []byte(g.String()), 0o666); err != nil {
		t.Fatal(err)
	}
	return Read(path, Options{Data: d})
}

func TestOtherQuestionnairesAreNotScored(t *testing.T) {
	random, path := rand.New(rand.NewPCG(17, 0)), filepath.Join(t.TempDir(), "a.csv")
	scored := 0
	for range 1000 {
		g, about := otherStructure(random)
		// With the coding stated, only the structure stands in the way.
		if q, err := readAt(t, path, g, spec.Data{Coding: []string{"", "raw", "keyed"}[random.IntN(3)], Agree: spec.High}); err == nil {
			scored++
			t.Logf("scored as %s: %s", q.Key.Name, about)
		} else if !strings.Contains(err.Error(), "--inventory") {
			t.Errorf("%s: %v", about, err)
		}
	}
	if t.Logf("%d of 1000 scored", scored); scored >= 10 {
		t.Fail()
	}
}

var draws = flag.Int("draws", 20, "of 20 real people; larger samples are drawn less often")

var realAnswers = []struct {
	file, inventory, first string
	coding                 aggregation.Coding
}{
	{"bfi2/soto-answers.csv", "bfi2", "bfi1", aggregation.Raw},
	{"bfi2/czech-keyed.csv", "bfi2", "i1", aggregation.Keyed},
	{"riverside/participants.csv", "bfi44", "sBFI1", aggregation.Raw},
	{"hazumi/participants.csv", "tipi", "tipi1", aggregation.Raw},
	{"react-nao/participants.csv", "tipi", "TIPI2_1_EE", aggregation.Raw},
}

func TestRealAnswersUnderAnyNames(t *testing.T) {
	random, path := rand.New(rand.NewPCG(3, 0)), filepath.Join(t.TempDir(), "a.csv")
	for _, c := range realAnswers {
		g := Real(t, c.file)
		key, _ := aggregation.Builtin(c.inventory)
		copy(g[0][slices.Index(g[0], c.first):], Numbered("Q%d", len(key.Items)))
		if q, err := readAt(t, path, g, spec.Data{}); (err == nil) != (c.inventory != "tipi") || err == nil && q.Key != key {
			t.Errorf("%s with nothing stated: %v", c.file, err)
		}
		for _, n := range []int{20, 30, 50, len(g) - 1} {
			for range 1 + *draws*20/n {
				random.Shuffle(len(g)-1, func(i, j int) { g[i+1], g[j+1] = g[j+1], g[i+1] })
				if q, err := readAt(t, path, g[:n+1], spec.Data{Inventory: c.inventory}); err != nil || q.Coding.Used != c.coding {
					t.Errorf("%d people of %s: %v", n, c.file, err)
				}
			}
		}
	}
}

func TestAStatedInventoryMustFit(t *testing.T) {
	hexaco := Synthetic("hexaco60", 40, 1)
	shifted := Real(t, "bfi2/soto-answers.csv")[:41]
	first := slices.Index(shifted[0], "bfi1")
	copy(shifted[0][first:], append(Numbered("bfi%d", 60)[1:], "bfi1"))
	for _, g := range []Grid{hexaco, hexaco.Named(Numbered("Q%d", 60)), shifted} {
		for _, coding := range []string{"", "raw", "keyed"} {
			_, err := read(t, g, spec.Data{Inventory: "bfi2", Coding: coding})
			Mentions(t, err, "the answers do not fit the BFI-2")
		}
	}
}

func TestLongInventoriesAreKnownByTheirAnswers(t *testing.T) {
	for _, name := range []string{"bfi2", "bfi44", "hexaco60", "ipip50", "ipip-neo-120"} {
		g := Synthetic(name, 40, 3)
		q, err := read(t, g.Named(Numbered("Q3_%d", len(g[0])-1)), spec.Data{})
		if err != nil || q.Key.Name != name {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestWhichEndMeansAgree(t *testing.T) {
	soto := Real(t, "bfi2/soto-answers.csv")[:31]
	want, backwards := scores(t, soto, spec.Data{}), soto.Edit(func(_, _ int, cell string) string { return Turn(cell) })
	for _, g := range []Grid{backwards, backwards.Keyed(1), backwards[:11]} {
		_, err := read(t, g, spec.Data{})
		Mentions(t, err, `if 1 meant "agree strongly", pass --agree low`)
	}
	const words = "|Disagree strongly|Disagree|Neutral|Agree|Agree strongly"
	numbered := spelled(backwards, "|1 - Agree strongly|2 - Agree|3 - Neutral|4 - Disagree|5 - Disagree strongly")
	for i, g := range []Grid{backwards, backwards.Keyed(1), spelled(soto, words), numbered} {
		if scores(t, g, spec.Data{Agree: spec.Low}) != want {
			t.Errorf("table %d gives other scores", i)
		}
	}
	_, err := read(t, numbered, spec.Data{})
	Mentions(t, err, "shows which way the numbers run; pass --agree low")
	if scores(t, backwards, spec.Data{Agree: spec.High}) == want {
		t.Error("agree: high turns the answers")
	}
	q, _ := read(t, soto, spec.Data{Agree: spec.Low})
	Mentions(t, q.Notes, "warning: the means of", "check --agree")
}

func TestAShorterScaleThanTheKeys(t *testing.T) {
	five := Synthetic("bfi10", 30, 1)
	dir := Save(t, map[string]string{"five.yaml": "{base: tipi, max: 5}"})
	var all []string
	for _, spellings := range []string{
		"|1|2|3|4|5",
		"|Strongly disagree|Disagree|Neutral|Agree|Strongly agree",
		"|Disagree strongly|Disagree a little|Neutral|Agree a little|Agree strongly",
	} {
		g := spelled(five, spellings).Named(Numbered("tipi%d", 10))
		_, err := read(t, g, spec.Data{Coding: "raw"})
		Mentions(t, err, "{base: tipi, max: 5}")
		all = append(all, scores(t, g, spec.Data{Inventory: filepath.Join(dir, "five.yaml"), Coding: "raw"}))
	}
	if len(slices.Compact(all)) != 1 {
		t.Error("words and numbers give other scores")
	}
	_, err := read(t, spelled(Synthetic("bfi2", 30, 1), "|1|2|2|3|4"), spec.Data{})
	Mentions(t, err, "{base: bfi2, max: 4}")
}

func TestAShortInventoryOutOfOrder(t *testing.T) {
	g := Real(t, "react-nao/participants.csv")
	_, err := read(t, g, spec.Data{Inventory: "tipi", Coding: "raw", Items: lists.Map([]int{4, 9, 10, 2, 3, 8, 1, 5, 6, 7},
		func(item int) string { return g[0][2+item] })})
	Mentions(t, err, "the answers do not fit the TIPI")
}

func TestAnAttentionCheckAmongTheItems(t *testing.T) {
	clean := Synthetic("bfi44", 30, 1)
	var g Grid
	for _, row := range clean {
		g = append(g, slices.Insert(slices.Clone(row), 41, "4"))
	}
	g = g.Named(Numbered("Q%d", 45))
	for _, d := range []spec.Data{{}, {Inventory: "bfi44", Items: spec.Words{"Q{n}"}}} {
		_, err := read(t, g, d)
		Mentions(t, err, "nearly all give one answer in Q41")
	}
	if scores(t, g, spec.Data{Items: spec.Words{"Q1..Q40,Q42..Q45"}}) != scores(t, clean, spec.Data{}) {
		t.Error("the list gives other scores")
	}
}

func TestAnswersKeyedTowardNeuroticism(t *testing.T) {
	for toward, reversed := range map[string][]int{"stability": {2, 4, 6, 8, 10}, "neuroticism": {2, 9, 6, 8, 10}} {
		g := Real(t, "hazumi/participants.csv")
		for _, row := range g[1:] {
			for _, item := range reversed {
				x, _ := strconv.ParseFloat(row[2+item], 64)
				row[2+item] = fmt.Sprint(8 - x)
			}
		}
		q, err := read(t, g, spec.Data{})
		if toward == "stability" && err == nil {
			Mentions(t, q.Notes, "reversed toward emotional stability")
		} else {
			Mentions(t, err, "seemingly toward "+toward)
		}
	}
}
