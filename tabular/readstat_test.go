package tabular

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/traitfold/traitfold/internal/testenv"
)

const (
	statData = `"ID","VALUE","SPAN","WORDS","CODED"
1,0.0000000012345,-9,1,0
2,99,3,2,1
123456789012,,7,9,1
`
	statVariables = `{"type": "SPSS", "variables": [
{"type": "NUMERIC", "name": "ID"},
{"type": "NUMERIC", "name": "VALUE", "missing": {"type": "DISCRETE", "values": [99]},
 "categories": [{"code": 99, "label": "refused"}]},
{"type": "NUMERIC", "name": "SPAN", "missing": {"type": "RANGE", "low": -99, "high": -1, "discrete-value": 7},
 "categories": [{"code": -9, "label": "skipped"}, {"code": 7, "label": "unsure"}]},
{"type": "NUMERIC", "name": "WORDS", "missing": {"type": "DISCRETE", "values": [9]},
 "categories": [{"code": 1, "label": "agree"}, {"code": 2, "label": "disagree"}, {"code": 9, "label": "refused"}]},
{"type": "NUMERIC", "name": "CODED", "categories": [{"code": 0, "label": "4"}, {"code": 1, "label": "5"}]}]}`
)

func TestSPSSAndStata(t *testing.T) {
	readstat, dir := testenv.Program(t, "readstat"), t.TempDir()
	t.Chdir(dir)
	err := errors.Join(os.WriteFile("t.csv", []byte(statData), 0o666), os.WriteFile("t.json", []byte(statVariables), 0o666))
	for _, args := range []string{"t.csv t.json t.sav", "t.csv t.json t.dta", "t.sav t.zsav", "t.sav t.por"} {
		err = errors.Join(err, exec.Command(readstat, strings.Fields(args)...).Run())
	}
	if err != nil {
		t.Fatal(err)
	}
	const want = "ID|VALUE|SPAN|WORDS|CODED\n1|1.2345E-09||1|4\n2||3|2|5\n123456789012||||5"
	for _, name := range []string{"t.sav", "t.zsav", "t.por", "t.dta"} {
		if got, err := dump(name); err != nil || got != want {
			t.Errorf("%s: got\n%s\nerror %v", name, got, err)
			continue
		}
		r, err := Open(name)
		if err != nil || !r.Next() || r.Text(3) != "agree" || r.Number(3) != 1 || len(r.Labels(3)) != 2 || r.Close() != nil {
			t.Errorf("%s: the labels are not read: %v", name, err)
		}
	}

	// readstat gives the rows that it could read, and exits with 0.
	whole, err := os.ReadFile("t.sav")
	if err != nil {
		t.Fatal(err)
	}
	cut := filepath.Join(dir, "cut.sav")
	if err := os.WriteFile(cut, whole[:len(whole)-20], 0o666); err != nil {
		t.Fatal(err)
	}
	if _, err := dump(cut); !errors.As(err, new(*FormatError)) {
		t.Error(err)
	}
}

func TestAnOpenRangeOfMissingValues(t *testing.T) {
	variables, err := parseVariables([]byte(`{"variables": [{"name": "a", "label": "two` + "\n" + `lines",
		"missing": { "type": "RANGE", "low": -inf, "high": -1.000000} }]}`))
	if err != nil || variables[0].value("-1e9") != "" || variables[0].value("0") != "0" {
		t.Error(variables, err)
	}
}
