// Package gridtest makes and edits tables for the tests of datasets and survey.
package gridtest

import (
	"encoding/csv"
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
	"github.com/traitfold/traitfold/internal/testenv"
)

// Grid is a table to edit, with its header first.
type Grid [][]string

// Real reads a real file.
func Real(t *testing.T, name string) Grid {
	t.Helper()
	text, err := os.ReadFile(testenv.File(t, "data/"+name))
	if err != nil {
		t.Fatal(err)
	}
	g, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return g
}

// Synthetic gives raw answers under the columns participant, bfi1, bfi2 and so on.
func Synthetic(inventory string, people int, seed uint64) Grid {
	key, _ := aggregation.Builtin(inventory)
	random := rand.New(rand.NewPCG(seed, 0))
	g := Grid{append([]string{"participant"}, Numbered("bfi%d", len(key.Items))...)}
	for p := range people {
		row := make([]float64, len(key.Items))
		for _, trait := range key.Scales(aggregation.Trait) {
			level := random.NormFloat64()
			for _, i := range trait.Items {
				row[i] = max(key.Min, min(key.Max, math.Round((key.Min+key.Max)/2+level+0.8*random.NormFloat64())))
			}
		}
		key.Reverse(row)
		g = append(g, strings.Fields(fmt.Sprintf("%03d %s", p+1, strings.Trim(fmt.Sprint(row), "[]"))))
	}
	return g
}

// Numbered fills a format with the numbers from 1 to n.
func Numbered(format string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf(format, i+1)
	}
	return names
}

// Edit returns a copy with each answer changed. Items count from 1, and so do rows.
func (g Grid) Edit(change func(row, item int, cell string) string) Grid {
	first := slices.Index(g[0], "bfi1")
	edited := Grid{slices.Clone(g[0])}
	for i, row := range g[1:] {
		row = slices.Clone(row)
		for j := first; j < len(row); j++ {
			row[j] = change(i+1, j-first+1, row[j])
		}
		edited = append(edited, row)
	}
	return edited
}

// Turn reverses an answer on a scale of 1 to 5.
func Turn(cell string) string {
	if x, err := strconv.Atoi(cell); err == nil {
		return strconv.Itoa(6 - x)
	}
	return cell
}

// Keyed reverses the BFI-2's reversed items, from a row on.
func (g Grid) Keyed(from int) Grid {
	key, _ := aggregation.Builtin("bfi2")
	return g.Edit(func(row, item int, cell string) string {
		if key.Items[item-1].Reversed && row >= from {
			return Turn(cell)
		}
		return cell
	})
}

// Blanked returns a copy with a twentieth of the answers empty.
func (g Grid) Blanked() Grid {
	random := rand.New(rand.NewPCG(5, 0))
	return g.Edit(func(_, _ int, cell string) string {
		if random.Float64() < 0.05 {
			return ""
		}
		return cell
	})
}

// Named returns a copy with other names for the item columns.
func (g Grid) Named(names []string) Grid {
	return slices.Concat(Grid{append([]string{g[0][0]}, names...)}, g[1:])
}

// Beside returns a copy with more columns in front, which all hold 3.
func (g Grid) Beside(names ...string) Grid {
	wider := Grid{slices.Concat(names, g[0])}
	for _, row := range g[1:] {
		wider = append(wider, slices.Concat(slices.Repeat([]string{"3"}, len(names)), row))
	}
	return wider
}

// Mirrored returns a copy with the columns in reverse.
func (g Grid) Mirrored() Grid {
	var mirror Grid
	for _, row := range g {
		mirror = append(mirror, slices.Clone(row))
		slices.Reverse(mirror[len(mirror)-1])
	}
	return mirror
}

func (g Grid) String() string {
	var text strings.Builder
	if err := csv.NewWriter(&text).WriteAll(g); err != nil {
		panic(err)
	}
	return text.String()
}

// Save writes some files into a new folder, and returns it.
func Save(t testing.TB, f map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range f {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// Mentions checks that an error, or a list of notes, has all the phrases.
func Mentions(t *testing.T, got any, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(fmt.Sprint(got), phrase) {
			t.Errorf("want %q in:\n%v", phrase, got)
		}
	}
}
