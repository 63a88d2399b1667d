package job

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var nan = math.NaN()

// twoPeople has a with three samples and b with one, in training and in validation alike.
func twoPeople(unit Unit) *Data {
	labels := Table{
		Columns: []string{"x", "y"},
		Samples: []string{"a1", "a2", "b1", "a3"},
		Values:  [][]float64{{1, 2}, {1, 2}, {5, nan}, {1, 2}},
	}
	d := &Data{Unit: unit, Modalities: []string{"au"}, Train: labels, Validation: labels, Test: []string{"007", `q,"r`}}
	for _, sample := range labels.Samples {
		d.Inputs = append(d.Inputs, Input{Sample: sample, Participant: sample[:1], Paths: []string{"/" + sample}})
	}
	return d
}

func TestDataSurvivesItsFiles(t *testing.T) {
	d, dir := twoPeople(PerParticipant), t.TempDir()
	d.Features = &Table{Columns: []string{"f"}, Samples: []string{"a1", "b1"}, Values: [][]float64{{1.0 / 3}, {nan}}}
	if err := d.Write(dir); err != nil {
		t.Fatal(err)
	}
	back, err := ReadData(dir, d.Unit)
	if err != nil {
		t.Fatal(err)
	}
	show := func(d *Data) string {
		return fmt.Sprint(d.Modalities, d.Inputs, *d.Features, d.Train, d.Validation, d.Test)
	}
	if show(back) != show(d) {
		t.Errorf("got %s, want %s", show(back), show(d))
	}
}

func TestAPersonCountsOnce(t *testing.T) {
	predicted := [][]float64{{0, 3}, {1, 3}, {3, 9}, {2, 3}}
	for unit, want := range map[Unit]string{
		PerParticipant: "[3 2] 1.5",  // x: (0 + 4)/2, y: 1
		PerSample:      "[2 2] 1.25", // x: (1 + 0 + 4 + 1)/4, y: 1
	} {
		d := twoPeople(unit)
		if got := fmt.Sprint(d.TrainingMean(), d.Loss(predicted)); got != want {
			t.Errorf("%s: got %s, want %s", unit, got, want)
		}
	}
	predicted[0][0] = nan
	if loss := twoPeople(PerParticipant).Loss(predicted); !math.IsInf(loss, 1) {
		t.Errorf("a NaN prediction gave the loss %v", loss)
	}
}

func TestPredictionsJoinByName(t *testing.T) {
	for text, want := range map[string]string{
		"sample,x,y\na,1,2\nb,3,4\n":                       "[[1 2] [3 4]]",
		",Y,sample,x\r\n0,4,b,3\r\n1,0,c,0\r\n2,2,a,1\r\n": "[[1 2] [3 4]]",
		"sample,x,y\na,nan,\nb,-inf,1e999\n":               "[[NaN NaN] [-Inf +Inf]]",
		"sample,x,y\na,1,2\n":                              "no row for 1 of 2 samples, such as b",
		"sample,x\na,1\nb,3\n":                             "no column y",
		"sample,x,y,x\na,1,2,1\n":                          "two columns are named x",
		"sample,x,y\na,1,2\na,1,2\n":                       "line 3: a second row for sample a",
		"sample,x,y\na,tensor(1),2\n":                      `line 2: column x: "tensor(1)" is not a number`,
		"":                                                 "empty",
	} {
		table, err := parsePredictions([]byte(text), []string{"a", "b"}, []string{"x", "y"})
		if got := fmt.Sprint(table.Values, err); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestOutputStaysInsideTheJob(t *testing.T) {
	dir, outside := t.TempDir(), filepath.Join(t.TempDir(), "labels.csv")
	for _, err := range []error{
		os.WriteFile(outside, []byte("sample,x\na,1\n"), 0o666),
		os.Mkdir(filepath.Join(dir, OutDir), 0o777),
		os.Symlink(outside, filepath.Join(dir, OutDir, PredictionsFile)),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if table, err := ReadPredictions(dir, []string{"a"}, []string{"x"}); err == nil {
		t.Errorf("read %v through a link", table)
	}
}

func TestAModelsFilesHoldTheZerosOfASparseTable(t *testing.T) {
	d, dir := twoPeople(PerParticipant), t.TempDir()
	d.Sparse = &Sparse{Columns: []string{"f", "g"}, Samples: []string{"a1", "b1"}}
	for _, row := range [][]float64{{0, 0.5}, {nan, 12}} {
		d.Sparse.Rows = append(d.Sparse.Rows, NonZero(row, make([]int32, 2)))
	}
	d.Sparse.Join(Table{Columns: []string{"h"}, Values: [][]float64{{-3}, {0}}}.Sparse())
	if err := d.Write(dir); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join(dir, FeaturesFile))
	if want := "sample,f,g,h\na1,0,0.5,-3\nb1,,12,0\n"; err != nil || string(text) != want {
		t.Errorf("got %q and %v, want %q", text, err, want)
	}
}
