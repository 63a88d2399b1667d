package aggregation

import (
	"slices"
	"testing"
)

// Published keys often give an order of traits and one list of reversed items, which is another form than ours.
func TestKeysThatCycleThroughTheirTraits(t *testing.T) {
	const o, c, e, a, n = Openness, Conscientiousness, Extraversion, Agreeableness, NegativeEmotionality
	for name, want := range map[string]struct {
		items, facets int
		cycle         []string
		reversed      []int
	}{
		"HEXACO-60": {60, 24, []string{o, c, a, e, Emotionality, HonestyHumility}, []int{
			1, 9, 10, 12, 14, 15, 19, 20, 21, 24, 26, 28, 30, 31, 32, 35, 41, 42, 44, 46, 48, 49, 52, 53, 55, 56, 57, 59, 60,
		}},
		"IPIP-50": {50, 0, []string{e, a, c, EmotionalStability, o}, []int{
			2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 29, 30, 32, 34, 36, 38, 39, 44, 46, 49,
		}},
		"Mini-IPIP": {20, 0, []string{e, a, c, n, o}, []int{6, 7, 8, 9, 10, 15, 16, 17, 18, 19, 20}},
		"IPIP-NEO-120": {120, 30, []string{n, e, o, a, c}, []int{
			9, 19, 24, 30, 39, 40, 48, 49, 51, 53, 54, 60, 62, 67, 68, 69, 70, 73, 74, 75, 78, 79, 80, 81, 83, 84, 85, 88,
			89, 90, 92, 94, 96, 97, 98, 99, 100, 101, 102, 103, 104, 105, 106, 107, 108, 109, 110, 111, 113, 114, 115, 116,
			118, 119, 120,
		}},
	} {
		key, ok := Builtin(name)
		if !ok || key.Title != name || len(key.Items) != want.items || len(key.Targets(Facet)) != want.facets {
			t.Fatalf("%s: %+v", name, key)
		}
		for i, item := range key.Items {
			if item.Trait != want.cycle[i%len(want.cycle)] || item.Reversed != slices.Contains(want.reversed, i+1) {
				t.Errorf("%s: item %d is %+v", name, i+1, item)
			}
			inFullCycle := want.facets > 0 && i < want.items-want.items%want.facets
			if inFullCycle && item.Facet != key.Items[i%want.facets].Facet {
				t.Errorf("%s: item %d is in facet %s", name, i+1, item.Facet)
			}
		}
	}
}

func TestReadyScoresKeepTheirFacetsWeights(t *testing.T) {
	hexaco, _ := Builtin("hexaco60")
	ready := hexaco.Ready([]string{HonestyHumility}, true)
	want := []string{"fairness", "greed_avoidance", "modesty", "sincerity"}
	if !slices.Equal(ready.Targets(Facet), want) || ready.Targets(Nuance) != nil || ready.Source != "hexaco60" {
		t.Fatalf("%+v", ready)
	}
	if got := ready.Convert([]float64{5, 1, 1, 5}, Facet, Trait); !slices.Equal(got, []float64{3.4}) {
		t.Errorf("facets of 3, 2, 2 and 3 items make %v", got)
	}
}
