package job

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
)

// ReadOutput reads a file in the out folder of the job in dir, up to a limit. The model made that folder, so a
// link that leaves the job folder, or anything but a plain file, is refused.
func ReadOutput(dir, name string, limit int64) ([]byte, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	name = path.Join(OutDir, name)
	info, err := root.Stat(name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a plain file", name)
	case info.Size() > limit:
		return nil, fmt.Errorf("%s is over its limit of %d MiB", name, limit>>20)
	}
	return root.ReadFile(name)
}

// ReadPredictions reads the predictions that a model wrote in the job folder dir, and returns those of the given
// samples and targets, in that order. Rows and columns are joined by name, and any others are passed over.
// A cell that is not finite is no error: it means that the model diverged.
func ReadPredictions(dir string, samples, targets []string) (Table, error) {
	text, err := ReadOutput(dir, PredictionsFile, 1<<30)
	if errors.Is(err, fs.ErrNotExist) {
		return Table{}, errors.New("the model ended without writing out/predictions.csv")
	} else if err != nil {
		return Table{}, err
	}
	t, err := parsePredictions(text, samples, targets)
	if err != nil {
		return Table{}, fmt.Errorf("out/predictions.csv: %w", err)
	}
	return t, nil
}

func parsePredictions(text []byte, samples, targets []string) (Table, error) {
	reader := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(text, []byte("\ufeff"))))
	header, err := reader.Read()
	if errors.Is(err, io.EOF) {
		return Table{}, errors.New("the file is empty")
	} else if err != nil {
		return Table{}, err
	}
	columns, err := locate(header, append([]string{"sample"}, targets...))
	if err != nil {
		return Table{}, err
	}
	t := Table{Columns: targets, Samples: samples, Values: make([][]float64, len(samples))}
	place := Places(samples)
	for {
		record, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return Table{}, err
		}
		line, _ := reader.FieldPos(0)
		i, wanted := place[record[columns[0]]]
		if !wanted {
			continue
		}
		if t.Values[i] != nil {
			return Table{}, fmt.Errorf("line %d: a second row for sample %s", line, samples[i])
		}
		t.Values[i] = make([]float64, len(targets))
		for j, column := range columns[1:] {
			t.Values[i][j], err = parseCell(strings.TrimSpace(record[column]))
			if err != nil && !errors.Is(err, strconv.ErrRange) {
				return Table{}, fmt.Errorf("line %d: column %s: %.40q is not a number", line, targets[j], record[column])
			}
		}
	}
	var missing []string
	for i, row := range t.Values {
		if row == nil {
			missing = append(missing, samples[i])
		}
	}
	if len(missing) > 0 {
		return Table{}, fmt.Errorf("no row for %d of %d samples, such as %s; write one for every sample in %s and %s, "+
			"with its id unchanged", len(missing), len(samples), missing[0], ValidationFile, TestFile)
	}
	return t, nil
}

// locate finds each name in a header.
func locate(header, names []string) ([]int, error) {
	columns := make([]int, len(names))
	for i, name := range names {
		is := func(cell string) bool { return strings.EqualFold(strings.TrimSpace(cell), name) }
		if columns[i] = slices.IndexFunc(header, is); columns[i] < 0 {
			return nil, fmt.Errorf("no column %s; the header must name sample and each target of %s, with commas between", name, SpecFile)
		}
		if slices.ContainsFunc(header[columns[i]+1:], is) {
			return nil, fmt.Errorf("two columns are named %s", name)
		}
	}
	return columns, nil
}
