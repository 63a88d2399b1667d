package survey

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	. "github.com/traitfold/traitfold/datasets/internal/gridtest"
	"github.com/traitfold/traitfold/spec"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/internal/testenv"
)

func TestSotoScores(t *testing.T) {
	want := Real(t, "bfi2/soto-scores.csv")
	q, err := read(t, Real(t, "bfi2/soto-answers.csv"), spec.Data{})
	if err != nil || !slices.Equal(q.Scales(), want[0][1:]) || len(q.IDs) != 470 || q.Coding.Misfits != nil {
		t.Fatal(q, err)
	}
	for id, scores := range q.Scores() {
		want = want[1:]
		for j, got := range scores {
			if x, _ := strconv.ParseFloat(want[0][j+1], 64); id != want[0][0] || !(math.Abs(got-x) <= 1e-9) {
				t.Fatalf("%s, %s: got %v, want %v", id, q.Scales()[j], got, x)
			}
		}
	}
}

func TestCzechIsKeyed(t *testing.T) {
	czech := Real(t, "bfi2/czech-keyed.csv")
	q, err := read(t, czech, spec.Data{})
	if err != nil || q.Coding.Used != aggregation.Keyed || q.IDs[1732] != "1733" || q.Coding.Misfits != nil {
		t.Fatal(q, err)
	}
	for i, want := range []float64{.829, .873, .858, .807, .888} {
		if got := q.Coding.Alphas[i]; !(math.Abs(got.Value-want) <= 5e-4) {
			t.Errorf("%+v, want %v", got, want)
		}
	}
	_, err = read(t, czech, spec.Data{Coding: "raw"})
	Mentions(t, err, "stated as raw, but the answers look keyed", "pass --coding keyed")
}

func TestBuiltInKeysMatchThePublishedOnes(t *testing.T) {
	for _, name := range aggregation.Inventories[:6] {
		if key, err := LoadKey(testenv.File(t, "data/keys/"+name+".csv")); err != nil || key.Name != name {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestBlanksAgainstPandas(t *testing.T) {
	answers := Real(t, "bfi2/soto-answers.csv").Blanked()
	var want map[string]struct {
		Alpha  float64
		Scores []float64
	}
	out := testenv.Python(t, []byte(answers.String()), "testdata/scores.py", testenv.File(t, "data/keys/bfi2.csv"))
	q, err := read(t, answers, spec.Data{})
	if err != nil || json.Unmarshal(out, &want) != nil || len(want) != 20 {
		t.Fatal(err, len(want))
	}
	empty := 0
	for name, scale := range want {
		j, i := slices.Index(q.Scales(), aggregation.ScaleName(name)), 0
		if !(math.Abs(q.Coding.Alphas[j].Value-scale.Alpha) < 1e-9) {
			t.Errorf("%+v, want %v", q.Coding.Alphas[j], scale.Alpha)
		}
		for id, scores := range q.Scores() {
			if scale.Scores[i] < 0 && math.IsNaN(scores[j]) {
				empty++
			} else if !(math.Abs(scores[j]-scale.Scores[i]) < 1e-9) {
				t.Fatalf("%s, %s: got %v, want %v", id, name, scores[j], scale.Scores[i])
			}
			i++
		}
	}
	Mentions(t, q.Notes, fmt.Sprintf(" %d are empty", empty))
}

// Small real samples of the full and the short forms are read rightly or not at all, and seldom draw a warning.
func TestCodingOfSmallSamples(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for file, want := range map[string]aggregation.Coding{"soto-answers": aggregation.Raw, "czech-keyed": aggregation.Keyed} {
		q, err := read(t, Real(t, "bfi2/"+file+".csv"), spec.Data{})
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{"bfi2", "bfi2-s", "bfi2-xs"} {
			key, _ := aggregation.Builtin(name)
			items := Real(t, "keys/"+name+".csv")
			from := max(0, slices.Index(items[0], "bfi2_item"))
			var rows [][]float64
			for full := range q.answers.rows(0, q.answers.len(), 1) {
				var row []float64
				for _, item := range items[1:] {
					n, _ := strconv.Atoi(item[from])
					row = append(row, full[n-1])
				}
				rows = append(rows, row)
			}
			for _, n := range []int{10, 20, 40, 100} {
				decided, warned := 0, 0
				for range 100 {
					random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
					if verdict := key.ReadCoding(slices.Values(rows[:n])).Verdict; verdict == want {
						decided++
					} else if verdict != "" {
						t.Fatalf("%d rows of %s as %s read as %s", n, file, name, verdict)
					}
					if want == aggregation.Raw && key.Misfits(slices.Values(rows[:n])) != nil {
						warned++
					}
				}
				t.Logf("%s as %s, %d rows: %d%% decided, %d%% warned", file, name, n, decided, warned)
				if n >= 40 && (decided < 95 || warned > 5) {
					t.Fail()
				}
			}
		}
	}
}

func TestMisfitsInRealAnswers(t *testing.T) {
	soto := Real(t, "bfi2/soto-answers.csv")
	turned := func(items ...int) Grid {
		return soto.Edit(func(_, item int, cell string) string {
			if slices.Contains(items, item) {
				return Turn(cell)
			}
			return cell
		})
	}
	swapped := turned()
	swapped[0][3], swapped[0][6] = swapped[0][6], swapped[0][3]
	for want, g := range map[string]Grid{"[7]": turned(7), "[4 9 24 29 44 49]": turned(4, 9, 24, 29, 44, 49), "[1 4]": swapped} {
		q, err := read(t, g, spec.Data{})
		if err != nil {
			t.Fatal(err)
		}
		var got []int
		for _, m := range q.Coding.Misfits {
			got = append(got, m.Item+1)
			Mentions(t, q.Notes, fmt.Sprintf("warning: item%d ", m.Item+1))
		}
		if fmt.Sprint(got) != want {
			t.Errorf("misfits %v, want %s", got, want)
		}
	}
	_, err := read(t, turned(3, 4, 5, 8, 9, 11, 12, 16, 17, 22, 23, 24, 25, 26, 28, 29, 30), spec.Data{})
	Mentions(t, err, "13 of the 60 items do not fit", "warning: item31 ")
	_, err = read(t, soto.Keyed(430), spec.Data{})
	Mentions(t, err, "lines 2 to 21 look raw, and those on lines 431 to 450 look already reversed")
}
