package auto

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/traitfold/traitfold/job"
)

// synthetic is a generated study. Its samples scatter around their person, whose labels are signal plus noise of SD 1.
type synthetic struct {
	people, tested, samples, targets int
	unit                             job.Unit
	widths                           []int // of the inputs
	scatter                          float64
	signal                           func(person []float64) float64
}

// job returns the job, with a ninth of the known people in validation, and the test samples' labels.
func (s synthetic) job(seed uint64) (*job.Data, [][]float64) {
	random := rand.New(rand.NewPCG(seed, 1))
	normal := func(n int) []float64 {
		values := make([]float64, n)
		for i := range values {
			values[i] = random.NormFloat64()
		}
		return values
	}
	d := &job.Data{Unit: s.unit, Features: &job.Table{}}
	for i, width := range s.widths {
		d.Blocks = append(d.Blocks, job.Block{Input: fmt.Sprint("in", i), Columns: width})
		for j := range width {
			d.Features.Columns = append(d.Features.Columns, fmt.Sprint("in", i, ".", j))
		}
	}
	for t := range s.targets {
		d.Train.Columns = append(d.Train.Columns, fmt.Sprint("y", t))
	}
	d.Validation.Columns = d.Train.Columns
	var test job.Table
	for p := range s.people + s.tested {
		person, labels, part := normal(len(d.Features.Columns)), normal(s.targets), &d.Train
		floats.AddConst(s.signal(person), labels)
		if p >= s.people {
			part = &test
		} else if p%9 == 8 {
			part = &d.Validation
		}
		for i := range s.samples {
			name, row := fmt.Sprint("p", p, "-", i), slices.Clone(person)
			floats.AddScaled(row, s.scatter, normal(len(row)))
			d.Inputs = append(d.Inputs, job.Input{Sample: name, Participant: fmt.Sprint("p", p)})
			d.Features.Samples, d.Features.Values = append(d.Features.Samples, name), append(d.Features.Values, row)
			part.Samples, part.Values = append(part.Samples, name), append(part.Values, slices.Clone(labels))
		}
	}
	d.Test = test.Samples
	return d, test.Values
}

func straight(x []float64) float64 { return (x[0] + x[1] + x[2]) / 2 }

func none([]float64) float64 { return 0 }

var usual = synthetic{
	people: 90, tested: 200, samples: 2, targets: 3, unit: job.PerParticipant, widths: []int{12}, scatter: 0.5, signal: straight,
}

// predictions returns those for the validation and the test samples.
func predictions(t testing.TB, d *job.Data, out string) (validation, test [][]float64) {
	table, err := New(d).Fit(t.Context(), job.Spec{}, out)
	if err != nil {
		t.Fatal(err)
	}
	return table.Values[:len(d.Validation.Samples)], table.Values[len(d.Validation.Samples):]
}

func skill(t *testing.T, d *job.Data, truth [][]float64) float64 {
	_, got := predictions(t, d, t.TempDir())
	means := slices.Repeat(d.TrainingMean(), len(truth))
	return 1 - math.Pow(floats.Distance(slices.Concat(got...), slices.Concat(truth...), 2)/floats.Distance(means, slices.Concat(truth...), 2), 2)
}

func (s synthetic) meanSkill(t *testing.T, seeds uint64) (mean float64) {
	for seed := range seeds {
		d, truth := s.job(seed)
		mean += skill(t, d, truth) / float64(seeds)
	}
	return mean
}

func TestValidationLabelsReachTheTestPredictionsAlone(t *testing.T) {
	d, _ := usual.job(1)
	validation, test := predictions(t, d, t.TempDir())
	for _, row := range d.Validation.Values[:usual.samples] {
		row[0] += 3
	}
	validationAfter, testAfter := predictions(t, d, t.TempDir())
	if !slices.EqualFunc(validation, validationAfter, slices.Equal) {
		t.Error("a validation label changed the validation predictions, which would give it away")
	}
	if slices.EqualFunc(test, testAfter, slices.Equal) {
		t.Error("the validation people were not fitted on")
	}
}

func TestWithoutASignalItStaysNearTheMean(t *testing.T) {
	people, clips := usual, usual
	people.signal, people.widths = none, []int{5, 200}
	// Each person's clips are nearly the same, so leaving out one clip at a time would find a perfect fit.
	clips.signal, clips.widths, clips.unit, clips.scatter, clips.tested = none, []int{100}, job.PerSample, 0.05, 100
	for _, s := range []synthetic{people, clips} {
		if got := s.meanSkill(t, 8); !(got > -0.02) {
			t.Errorf("with labels for each %s, the skill is %.3f", s.unit, got)
		}
	}
}

func TestAnInputOfNoiseCostsLittle(t *testing.T) {
	s := usual
	s.widths = []int{12, 1000}
	d, truth := s.job(1)
	both := skill(t, d, truth)
	d.Blocks = nil
	joined := skill(t, d, truth)
	d.Features = d.Features.Select(d.Features.Columns[:12])
	if alone := skill(t, d, truth); !(alone > 0.25 && both > alone-0.015 && joined < alone/2) {
		t.Errorf("the skill is %.3f alone, %.3f beside the noise, and %.3f in one table with it", alone, both, joined)
	}
}

func TestItFindsWhatNoLineCan(t *testing.T) {
	s := usual
	s.people, s.widths, s.signal = 200, []int{5}, func(x []float64) float64 { return x[0] * x[1] }
	if got := s.meanSkill(t, 2); !(got > 0.1) { // a line gets 0
		t.Errorf("the skill is %.3f", got)
	}
}

func TestAPersonIsTheMeanOfTheSamplesThatHaveAnInput(t *testing.T) {
	d, _ := usual.job(1)
	last := len(d.Features.Values) - 1
	d.Features.Values[last] = d.Features.Values[last-1]
	_, want := predictions(t, d, t.TempDir())
	d.Features.Values[last] = slices.Repeat([]float64{math.NaN()}, 12)
	if _, got := predictions(t, d, t.TempDir()); !slices.EqualFunc(got, want, slices.Equal) || !slices.Equal(got[0], got[1]) {
		t.Error("an empty sample moved its person, or a person has two predictions")
	}
}

func TestWeightsDoNotGrowWithThePeople(t *testing.T) {
	var sizes []float64
	for _, people := range []int{30, 300} {
		s, out := usual, t.TempDir()
		s.people = people
		d, _ := s.job(1)
		predictions(t, d, out)
		weights, err := os.ReadFile(filepath.Join(out, "auto.gob"))
		if err != nil || bytes.Contains(weights, []byte(d.Train.Samples[0])) {
			t.Fatal("the weights name a sample, or:", err)
		}
		sizes = append(sizes, float64(len(weights)))
	}
	if math.Abs(sizes[1]/sizes[0]-1) > 0.01 {
		t.Errorf("the weights take %v bytes", sizes)
	}
}

func TestDegenerateStudiesGetFinitePredictions(t *testing.T) {
	each := func(rows [][]float64, change func(i int, row []float64)) {
		for i, row := range rows {
			change(i, row)
		}
	}
	for name, spoil := range map[string]func(*job.Data){
		"constant features": func(d *job.Data) { each(d.Features.Values, func(_ int, row []float64) { clear(row) }) },
		"constant labels": func(d *job.Data) {
			each(slices.Concat(d.Train.Values, d.Validation.Values), func(_ int, row []float64) { clear(row) })
		},
		"labels without noise": func(d *job.Data) {
			each(d.Train.Values, func(i int, row []float64) { copy(row, d.Features.Rows()[d.Train.Samples[i]]) })
		},
		"one person with a label": func(d *job.Data) {
			each(d.Train.Values[2:], func(_ int, row []float64) { row[0] = math.NaN() })
		},
		"one person":    func(d *job.Data) { d.Train.Samples, d.Train.Values = d.Train.Samples[:2], d.Train.Values[:2] },
		"two people":    func(d *job.Data) { d.Train.Samples, d.Train.Values = d.Train.Samples[:4], d.Train.Values[:4] },
		"no validation": func(d *job.Data) { d.Validation.Samples, d.Validation.Values = nil, nil },
	} {
		for _, unit := range []job.Unit{job.PerParticipant, job.PerSample} {
			s := usual
			s.people, s.tested, s.unit = 30, 3, unit
			d, _ := s.job(1)
			spoil(d)
			validation, test := predictions(t, d, t.TempDir())
			if size := floats.Norm(slices.Concat(append(validation, test...)...), math.Inf(1)); !(size < 10) {
				t.Errorf("%s, for each %s: a prediction is %v", name, unit, size)
			}
		}
	}
}

func BenchmarkFit(b *testing.B) {
	for name, s := range map[string]synthetic{
		"people": {people: 185, tested: 20, samples: 4, targets: 5, unit: job.PerParticipant, widths: []int{67}},
		"clips":  {people: 3000, tested: 333, samples: 3, targets: 5, unit: job.PerSample, widths: []int{1000}},
	} {
		b.Run(name, func(b *testing.B) {
			s.scatter, s.signal = 1, straight
			d, _ := s.job(1)
			for b.Loop() {
				predictions(b, d, b.TempDir())
			}
		})
	}
}

// Adding 1 to every cell leaves the standardised rows as they are, and no zero to leave out.
func TestASparseInputPredictsAsADenseOne(t *testing.T) {
	for _, people := range []int{40, 800} { // more columns than rows, and fewer
		s := usual
		s.people, s.tested, s.widths = people, 10, []int{60, 3}
		d, _ := s.job(1)
		for i, row := range d.Features.Values {
			for j := range row[:60] {
				row[j] = max(0, row[j]-1)
				if i < 3 || i == len(d.Features.Values)-1 {
					row[j] = math.NaN()
				}
			}
		}
		fitted, err := fit(t.Context(), d, d.Train)
		if err != nil || !fitted.Inputs[0].Sparse || fitted.Inputs[1].Sparse {
			t.Fatal("the first input alone should be sparse:", err)
		}
		_, got := predictions(t, d, t.TempDir())

		without := *d
		without.Features, without.Sparse = nil, d.Features.Sparse()
		for i, row := range d.Features.Values {
			without.Sparse.Rows[i] = job.NonZero(slices.Clone(row), make([]int32, len(row)))
			floats.AddConst(1, row)
		}
		if _, same := predictions(t, &without, t.TempDir()); !slices.EqualFunc(got, same, slices.Equal) {
			t.Errorf("%d people: a job without its zeros gives other bits", people)
		}
		_, want := predictions(t, d, t.TempDir())
		if !floats.EqualApprox(slices.Concat(got...), slices.Concat(want...), 1e-10) {
			t.Errorf("%d people: got %v, want %v", people, got, want)
		}
	}
}
