package aggregation

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func near(a, b []float64) bool {
	return slices.EqualFunc(a, b, func(x, y float64) bool { return math.Abs(x-y) < 1e-12 || math.IsNaN(x) && math.IsNaN(y) })
}

func TestConversionsAgree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key, _ := Builtin(rapid.SampledFrom([]string{"bfi2", "BFI-2-S"}).Draw(t, "key"))
		row := rapid.SliceOfN(rapid.Float64Range(-1, 7), len(key.Items), len(key.Items))
		samples := rapid.SliceOfN(row, 1, 4).Draw(t, "samples")
		var traits [][]float64
		for _, items := range samples {
			traits = append(traits, key.Convert(key.Convert(items, Nuance, Facet), Facet, Trait))
		}
		if !near(Collapse(Mean, traits), key.Convert(Collapse(Mean, samples), Nuance, Trait)) {
			t.Fatal("the route or the order of means changes the traits")
		}
	})
}

func TestMissingAnswersAndMedian(t *testing.T) {
	key, _ := Builtin("bfi2")
	items := slices.Repeat([]float64{5}, 60) // extraversion has 6 of 12 reversed: 11, 16, 26, 31, 36 and 51
	for _, step := range []struct {
		blank                     int
		mean, median, sociability float64
	}{{1, 31.0 / 11, 1, 7.0 / 3}, {46, 2.6, 1, math.NaN()}, {11, 25.0 / 9, 1, math.NaN()}, {16, math.NaN(), math.NaN(), math.NaN()}} {
		items[step.blank-1] = math.NaN()
		got := []float64{key.Convert(items, Nuance, Trait)[2], key.ConvertBy(Median, items, Nuance, Trait)[2], key.Convert(items, Nuance, Facet)[6]}
		if !near(got, []float64{step.mean, step.median, step.sociability}) {
			t.Errorf("without item %d too: %v", step.blank, got)
		}
	}
	ready := Ready([]string{Extraversion, Openness}, true)
	facets := []float64{1, 2, 6, 1, 2, math.NaN()}
	if got := append(ready.Convert(facets, Facet, Trait), ready.ConvertBy(Median, facets, Facet, Trait)[0]); !near(got, []float64{3, math.NaN(), 2}) {
		t.Error(got)
	}
}

// simulate gives raw answers with a weight on each person's traits, and one on their habit of agreeing.
func simulate(key *Key, people int, trait, agreeing float64, seed uint64) [][]float64 {
	random := rand.New(rand.NewPCG(seed, 0))
	rows := make([][]float64, people)
	for p := range rows {
		rows[p] = make([]float64, len(key.Items))
		habit := agreeing * random.NormFloat64()
		for _, scale := range key.traits {
			level := trait * random.NormFloat64()
			for _, i := range scale.Items {
				rows[p][i] = max(key.Min, min(key.Max, math.Round((key.Min+key.Max)/2+habit+key.sign(i)*level+0.8*random.NormFloat64())))
			}
		}
	}
	return rows
}

func TestReadCoding(t *testing.T) {
	for _, name := range Inventories {
		key, _ := Builtin(name)
		for seed := range uint64(5) {
			// Agreeing outweighs the traits, so the plain correlation of forward with reversed items is positive.
			rows := simulate(key, 300, 0.6, 0.9, seed)
			raw, few := key.ReadCoding(slices.Values(rows)), key.ReadCoding(slices.Values(rows[:5]))
			for _, row := range rows {
				key.Reverse(row)
			}
			keyed, noise := key.ReadCoding(slices.Values(rows)), key.ReadCoding(slices.Values(simulate(key, 300, 0, 0.9, seed)))
			if raw.Verdict != Raw || keyed.Verdict != Keyed || few.Verdict != "" || noise.Verdict != "" {
				t.Errorf("%s: raw %+v, keyed %+v, few %+v, noise %+v", name, raw, keyed, few, noise)
			}
		}
	}
}

func TestKeyFileRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"traits: {a: [1]}":                               "k: the scale's ends are not stated",
		"base: bfi3":                                     `base "bfi3" is not built in`,
		"base: bfi2\nmaxx: 7":                            "k:2: unknown key maxx",
		"base: bfi2\nmin: 5":                             "give a min that is below max",
		"base: bfi2\nmax: .nan":                          "give a min that is below max",
		"base: bfi2\nmin: 0\nanswers: {ja: }":            `the answer "ja" is empty`,
		"base: bfi2\nanswers: {ja: 6}":                   `the answer "ja" is 6`,
		"base: bfi2\ntraits:\n a: [1, 3]":                "item 2 is in no trait",
		"base: bfi2\ntraits:\n a: [1]\n b: [1R]":         "k:4: item 1 is listed twice",
		"base: bfi2\ntraits:\n a: [1, -2]":               `k:3: "-2" is not an item`,
		"base: bfi2\ntraits:\n a: [1]\n b: {c: [2]}":     "give every item a facet, or none",
		"base: bfi2\ntraits: {a: {c: [1]}, b: {c: [2]}}": "the name c is taken",
		"base: bfi2\ntraits:\n a: &x [1]\n b: *x":        "k:4: b has no list of items",
	} {
		if _, err := ParseKey("k", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error %v, want %s", text, err, want)
		}
	}
}

func FuzzParseKey(f *testing.F) {
	f.Add("base: tipi\nmin: 0\nanswers: {a: 1}")
	f.Add("min: 1\nmax: 5\ntraits:\n  a:\n    b: [1, 2R]\n    c: &x [3]")
	f.Fuzz(func(t *testing.T, text string) {
		key, err := ParseKey("k", []byte(text))
		if err != nil {
			return
		}
		middle := (key.Min + key.Max) / 2
		for _, score := range key.Convert(slices.Repeat([]float64{middle}, len(key.Items)), Nuance, Trait) {
			if !(math.Abs(score-middle) <= 1e-9*(1+math.Abs(middle))) {
				t.Fatalf("answers of %v score %v", middle, score)
			}
		}
	})
}
