package splits

import (
	"crypto/sha256"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"
)

var strict = Options{Folds: 10, Strict: true}

type fataler interface {
	Helper()
	Fatalf(string, ...any)
}

// check verifies from the folds alone what every split promises, and returns the fold that tests each person.
func check(t fataler, samples []Sample, folds []Fold, options Options) map[string]int {
	t.Helper()
	byID := map[string]Sample{}
	for _, s := range samples {
		byID[s.ID] = s
	}
	testedIn := map[string]int{}
	for k, fold := range folds {
		partOf, used := map[string]int{}, 0
		for part, ids := range [][]string{fold.Train, fold.Validation, fold.Test} {
			if used += len(ids); len(ids) == 0 {
				t.Fatalf("fold %d: part %d is empty", k, part)
			}
			for _, id := range ids {
				seen := []string{byID[id].Participant}
				if options.Strict && byID[id].Partner != "" {
					seen = append(seen, byID[id].Partner)
				}
				for _, person := range seen {
					if other, ok := partOf[person]; ok && other != part {
						t.Fatalf("fold %d: %s is in two parts", k, person)
					}
					partOf[person] = part
				}
			}
		}
		if !options.Strict && used != len(samples) {
			t.Fatalf("fold %d uses %d of %d samples", k, used, len(samples))
		}
		if !slices.Equal(fold.Validation, folds[(k+1)%len(folds)].Test) {
			t.Fatalf("fold %d does not validate on the next group", k)
		}
		for _, id := range fold.Test {
			if other, ok := testedIn[byID[id].Participant]; ok && other != k {
				t.Fatalf("%s is tested twice", byID[id].Participant)
			}
			testedIn[byID[id].Participant] = k
		}
	}
	for _, s := range samples {
		if _, ok := testedIn[s.Participant]; !ok {
			t.Fatalf("%s is never tested", s.Participant)
		}
	}
	for _, people := range options.Together {
		if !allSame(people, func(id string) int { return testedIn[id] }) {
			t.Fatalf("%v are parted", people)
		}
	}
	return testedIn
}

func mustMake(t *testing.T, people []Person, samples []Sample, options Options, seed uint64) ([]Fold, map[string]int) {
	t.Helper()
	folds, err := Make(people, samples, options, seeded(seed))
	if err != nil {
		t.Fatal(err)
	}
	return folds, check(t, samples, folds, options)
}

// imbalance is the largest distance of a group's mean of a trait, age or being female from the overall mean, in SDs.
func imbalance(people []Person, group map[string]int) (worst float64) {
	for v := range 7 {
		var all []float64
		groups := map[int][]float64{}
		for _, p := range people {
			if x := slices.Concat(p.Traits, []float64{p.Age, indicator(p.Gender == "F")})[v]; !math.IsNaN(x) && (v < 6 || p.Gender != "") {
				all, groups[group[p.ID]] = append(all, x), append(groups[group[p.ID]], x)
			}
		}
		mean, sd := stat.PopMeanStdDev(all, nil)
		for _, values := range groups {
			worst = max(worst, math.Abs(stat.Mean(values, nil)-mean)/sd)
		}
	}
	return worst
}

func groupSizes(group map[string]int, groups int) (least, most int) {
	sizes := make([]int, groups)
	for _, g := range group {
		sizes[g]++
	}
	return slices.Min(sizes), slices.Max(sizes)
}

func TestGraphsOfUDIVAsShape(t *testing.T) {
	for _, seed := range []uint64{0, 1, 511, 910} { // 511 all but meets the limits at few cuts; 910 has an age 9 SDs out
		people, samples := dyads(t)
		if seed >= 2 {
			people, samples = udivaShaped(soto(t), seeded(seed))
		}
		folds, group := mustMake(t, people, samples, strict, seed)
		joining := map[string]bool{}
		for _, s := range samples {
			if group[s.Participant] != group[s.Partner] {
				joining[s.Session] = true
			}
		}
		least, most := groupSizes(group, 10)
		worst := imbalance(people, group)
		if least < 12 || most > 15 || len(joining) > 27 || worst > 0.25 {
			t.Errorf("seed %d: groups of %d to %d, %d sessions join them, a mean is %.3f SD out", seed, least, most, len(joining), worst)
		}
		if d := Describe(people, samples, folds); d.Sessions != 145 || d.Joining != len(joining) || math.Abs(d.Worst-worst) > 1e-12 || d.Untested != 0 {
			t.Errorf("seed %d: described as %+v", seed, d)
		}
	}
}

func TestWithoutPartnersGroupsAreEqualAndClose(t *testing.T) {
	people := invented(205, seeded(1))
	samples := alone(people, 4)
	for i := range samples {
		samples[i].Session = fmt.Sprint("wave", i%4) // an occasion, which joins nobody
	}
	folds, group := mustMake(t, people, samples, strict, 1)
	if least, most := groupSizes(group, 10); least != 20 || most != 21 || imbalance(people, group) > 0.1 {
		t.Errorf("groups of %d to %d, and a mean %.3f SD out", least, most, imbalance(people, group))
	}
	again, _ := mustMake(t, people, samples, strict, 1)
	other, _ := mustMake(t, people, samples, strict, 2)
	if !reflect.DeepEqual(folds, again) || reflect.DeepEqual(folds, other) {
		t.Error("the folds should depend on the seed, and on nothing else")
	}
}

func TestMissingValuesAndManyGenders(t *testing.T) {
	random := seeded(2)
	people := invented(200, random)
	for i := range people {
		if random.IntN(3) == 0 {
			people[i].Age = math.NaN()
		}
		if random.IntN(10) == 0 {
			people[i].Traits[i%5] = math.NaN()
		}
		switch {
		case i < 10:
			people[i].Gender = "non-binary"
		case i < 30:
			people[i].Gender = fmt.Sprint("self-described ", i)
		case i < 45:
			people[i].Gender = ""
		}
	}
	_, group := mustMake(t, people, alone(people, 1), strict, 1)
	if worst := imbalance(people, group); worst > 0.2 {
		t.Errorf("a mean is %.3f SD out", worst)
	}
	spread := map[int]bool{}
	for _, p := range people[:10] {
		spread[group[p.ID]] = true
	}
	if len(spread) != 10 {
		t.Errorf("ten non-binary people are in %d groups, want one in each", len(spread))
	}
}

func TestNothingToBalanceOn(t *testing.T) {
	samples := alone(invented(3, seeded(1)), 2)
	folds, _ := mustMake(t, nil, samples, Options{Folds: 3}, 1)
	if d := Describe(nil, samples, folds); !math.IsNaN(d.Worst) {
		t.Errorf("worst balance %g, want NaN", d.Worst)
	}
}

func TestSessionShapes(t *testing.T) {
	people := invented(60, seeded(3))
	var ring, complete, triads, sameID, noID, tenConfederates []Sample
	for i, p := range people {
		if i < 20 {
			ring = meet(ring, "", p, people[(i+1)%20])
		}
		for _, q := range people[:i] {
			complete = meet(complete, "", p, q)
		}
		if i%3 == 0 {
			triads = meet(triads, "", people[i:i+3]...)
		}
		if i%12 == 0 {
			triads = meet(triads, "", p, people[(i+16)%60], people[(i+32)%60])
		}
		if i%2 == 0 {
			sameID, noID = meet(sameID, "", p, people[i+1]), meet(noID, "", p, people[i+1])
		}
		tenConfederates = append(tenConfederates, Sample{ID: p.ID, Participant: p.ID, Partner: fmt.Sprint("actor", i%10)})
	}
	for i := range sameID {
		sameID[i].Session, noID[i].Session = "day1", ""
	}
	for name, c := range map[string]struct {
		samples                        []Sample
		sessions, joining, least, most int
	}{
		"a ring that only pairs can fill": {ring, 20, 10, 2, 2},
		"everyone meets everyone":         {complete, 1770, 1620, 5, 7},
		"triads":                          {triads, 25, 5, 5, 7},
		"one id for all pairs":            {sameID, 30, 0, 6, 6},
		"no session ids":                  {noID, 30, 0, 6, 6},
		"ten confederates":                {tenConfederates, 60, 0, 6, 6},
	} {
		folds, group := mustMake(t, people, c.samples, strict, 1)
		d := Describe(people, c.samples, folds)
		if least, most := groupSizes(group, 10); d.Sessions != c.sessions || d.Joining > c.joining || least < c.least || most > c.most {
			t.Errorf("%s: %d of %d sessions join groups of %d to %d", name, d.Joining, d.Sessions, least, most)
		}
		if name == "everyone meets everyone" && d.Worst > 0.38 {
			t.Errorf("%s: a mean is %.3f SD out", name, d.Worst)
		}
	}
}

// Each person does the second task with one of their two partners, so only one pairing tests everyone in both.
func TestEveryoneIsTestedInEachTaskWherePossible(t *testing.T) {
	people := invented(40, seeded(4))
	var samples []Sample
	for i, p := range people {
		samples = meet(samples, "talk", p, people[(i+1)%40])
		if i%2 == 0 {
			for _, s := range samples[len(samples)-2:] {
				s.ID, s.Task = s.ID+"-lego", "lego"
				samples = append(samples, s)
			}
		}
	}
	folds, _ := mustMake(t, people, samples, Options{Folds: 4, Strict: true}, 1)
	lego := 0
	for _, fold := range folds {
		lego += strings.Count(strings.Join(fold.Test, " "), "lego")
	}
	if lego != 40 {
		t.Errorf("%d of 40 people are tested in the second task", lego)
	}
}

func TestARareTaskReachesEveryGroup(t *testing.T) {
	people := invented(100, seeded(5))
	samples := alone(people, 1)
	for _, p := range people[:12] {
		samples = append(samples, Sample{ID: p.ID + "-rare", Participant: p.ID, Task: "rare"})
	}
	folds, _ := mustMake(t, people, samples, strict, 1)
	for k, fold := range folds {
		if !strings.Contains(strings.Join(fold.Test, " "), "rare") {
			t.Errorf("fold %d tests nobody in the rare task", k+1)
		}
	}
}

func TestRefusals(t *testing.T) {
	people := invented(40, seeded(6))
	var one, four, both []Sample
	var twins []string
	for i, p := range people {
		one = append(one, Sample{ID: p.ID, Participant: p.ID, Partner: "actor"})
		four = append(four, Sample{ID: p.ID, Participant: p.ID, Partner: fmt.Sprint("actor", i%4)})
		both = append(both, one[i], Sample{ID: p.ID + "b", Participant: p.ID, Partner: "other"})
		twins = append(twins, p.ID)
	}
	for _, c := range []struct {
		samples []Sample
		options Options
		want    string
	}{
		{one, strict, "40 of the 40 people end up in one group, since everyone needs a partner in their own group (actor is in 40 of 40 sessions); set `partners: ignore`"},
		{four, strict, "fill only 4 groups, since everyone needs a partner in their own group (actor0 is in 10 of 40 sessions); lower `folds` to 4 or fewer, or set"},
		{both, strict, "sessions); set `partners: ignore`"},
		{alone(people[:7], 3), strict, "fewer people with a labelled sample (7) than folds (10); lower `folds` to 7"},
		{nil, strict, "(0) than folds (10); add people"},
		{one, Options{Folds: 2}, "ask for 3 or more"},
		{one, Options{Folds: 5, Together: [][]string{twins[:30]}}, "30 of the 40 people end up in one group, since people who share a recording"},
	} {
		if _, err := Make(people, c.samples, c.options, seeded(1)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
	mustMake(t, people, one, Options{Folds: 10}, 1)
	mustMake(t, people, four, Options{Folds: 4, Strict: true}, 1)
}

func TestLargeStudy(t *testing.T) {
	random := seeded(7)
	people := invented(4600, random)
	samples := connect(nil, people, 5000, random)
	folds, _ := mustMake(t, people, samples, strict, 1)
	if d := Describe(people, samples, folds); d.Joining > 400 || d.Worst > 0.05 {
		t.Errorf("%d of 5000 sessions join groups, and a mean is %.3f SD out", d.Joining, d.Worst)
	}
}

func TestAnyStudyIsSplitSoundlyOrRefused(t *testing.T) {
	made := 0
	rapid.Check(t, func(t *rapid.T) {
		random := seeded(rapid.Uint64().Draw(t, "seed"))
		people := invented(rapid.IntRange(6, 14).Draw(t, "people"), random)
		var samples []Sample
		for range rapid.IntRange(3, 12).Draw(t, "sessions") {
			var met []Person
			for _, i := range random.Perm(len(people))[:1+random.IntN(5)/2] {
				met = append(met, people[i])
			}
			samples = meet(samples, fmt.Sprint("task", random.IntN(2)), met...)
		}
		samples = slices.DeleteFunc(samples, func(s Sample) bool { return s.Participant == "p0" }) // a partner with no label
		options := Options{Folds: rapid.IntRange(3, 4).Draw(t, "folds"), Strict: rapid.Bool().Draw(t, "strict")}
		if len(samples) > 0 && rapid.Bool().Draw(t, "together") {
			options.Together = [][]string{{samples[0].Participant, samples[len(samples)-1].Participant}}
		}
		folds, err := Make(people, samples, options, random)
		if err != nil {
			return
		}
		made++
		check(t, samples, folds, options)
		for _, f := range Describe(people, samples, folds).Folds {
			if f.ParticipantOverlap.Any() || options.Strict && f.PartnerOverlap.Any() {
				t.Fatalf("described with overlap: %+v", f)
			}
		}
	})
	if made < 30 {
		t.Errorf("only %d studies were split", made)
	}
}

func TestDescribeCountsOverlapInAnyonesFolds(t *testing.T) {
	samples := []Sample{
		{ID: "a1", Participant: "a", Partner: "b", Session: "1"}, {ID: "b1", Participant: "b", Partner: "a", Session: "1"},
		{ID: "a2", Participant: "a"}, {ID: "c1", Participant: "c", Partner: "x"}, {ID: "d1", Participant: "d", Partner: "x"},
		{ID: "e1", Participant: "e"},
	}
	d := Describe(nil, samples, []Fold{{Train: []string{"a1", "unknown"}, Validation: []string{"c1"}, Test: []string{"a2", "b1", "d1"}}})
	f := d.Folds[0]
	if want := (Overlap{TestInTrain: 1, Example: "a"}); f.ParticipantOverlap != want {
		t.Errorf("participant overlap %+v, want %+v", f.ParticipantOverlap, want)
	}
	if want := (Overlap{TestInTrain: 1, TestInValidation: 1, Example: "a"}); f.PartnerOverlap != want {
		t.Errorf("partner overlap %+v, want %+v", f.PartnerOverlap, want)
	}
	if f.Dropped != 1 || f.Train != (Count{1, 1}) || f.Test != (Count{3, 3}) || d.Untested != 2 || d.Sessions != 3 || d.Joining != 1 {
		t.Errorf("described as %+v", d)
	}
}

// A seed's folds are cited in papers, so no change to the search may move them.
func TestASeedGivesTheFoldsOfTheFirstRelease(t *testing.T) {
	random := seeded(7)
	people := invented(60, random)
	pairs := connect(nil, people, 75, random)
	mixed := meet(meet(slices.Clone(pairs), "talk", people[:3]...), "talk", people[20:24]...)
	for i := range 12 {
		mixed = meet(mixed, "talk", people[i], people[random.IntN(30)+30])
	}
	for want, samples := range map[string][]Sample{"8192c49fbc57cb1f": pairs, "db9005c765aa9793": mixed} {
		folds, err := Make(people, samples, Options{Folds: 4, Strict: true}, seeded(1))
		if got := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, folds))); err != nil || got != want {
			t.Errorf("the folds hash to %s, not %s: %v", got, want, err)
		}
	}
}
