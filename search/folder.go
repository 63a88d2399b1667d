package search

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/job"
)

const (
	attemptPrefix = "attempt-"
	outPrefix     = "out-"
	recordPrefix  = "record-" // of a file with a line of JSON, then the predictions
	startedFile   = "started"
)

// Record is a finished trial with what it made.
type Record struct {
	Trial
	Predictions Numbers `json:"-"`                // [validation then test sample][target], where Status is Done
	Checksum    uint32  `json:"checksum"`         // of Predictions
	Epochs      string  `json:"epochs,omitempty"` // the model's history.jsonl
	Seal        uint32  `json:"seal,omitempty"`   // the checksum of the rest of the line
}

func (r Record) seal() uint32 {
	r.Seal = 0
	line, _ := json.Marshal(r) // commit has checked that it can be
	return crc32.ChecksumIEEE(line)
}

// Numbers is a matrix as little-endian float64, row after row.
type Numbers []byte

// Pack turns rows into Numbers.
func Pack(rows [][]float64) Numbers {
	var packed Numbers
	for _, row := range rows {
		if packed == nil {
			packed = make(Numbers, 0, 8*len(rows)*len(row))
		}
		for _, x := range row {
			packed = binary.LittleEndian.AppendUint64(packed, math.Float64bits(x))
		}
	}
	return packed
}

// Rows turns Numbers back into a matrix of the given shape.
func (n Numbers) Rows(rows, columns int) ([][]float64, error) {
	if len(n) != 8*rows*columns {
		return nil, fmt.Errorf("%d bytes of predictions, for %d samples and %d targets", len(n), rows, columns)
	}
	flat := make([]float64, rows*columns)
	for i := range flat {
		flat[i] = math.Float64frombits(binary.LittleEndian.Uint64(n[8*i:]))
	}
	matrix := make([][]float64, rows)
	for i := range matrix {
		matrix[i] = flat[i*columns : (i+1)*columns : (i+1)*columns]
	}
	return matrix, nil
}

// OutDir returns the out folder of a finished trial. Only the History's Contenders keep it.
func OutDir(dir string, number int) string {
	return filepath.Join(dir, fmt.Sprintf("%s%03d", outPrefix, number))
}

// Reader hands over each finished trial of a search folder once, while the search may still be going.
type Reader struct {
	Dir  string
	seen map[string]fs.FileInfo
}

// Next returns the trials that have appeared, or been replaced, since the last call.
func (r *Reader) Next() ([]Record, error) {
	paths, err := list(r.Dir, recordPrefix)
	if r.seen == nil {
		r.seen = map[string]fs.FileInfo{}
	}
	var records []Record
	for _, path := range paths {
		info, err := os.Stat(path)
		old := r.seen[path]
		if err != nil || old != nil && old.ModTime().Equal(info.ModTime()) && old.Size() == info.Size() {
			continue
		}
		// A record that a power cut left unreadable counts as an interrupted trial.
		if record, whole := readRecord(path); whole {
			records, r.seen[path] = append(records, record), info
		}
	}
	return records, err
}

func readRecord(path string) (record Record, whole bool) {
	content, _ := os.ReadFile(path)
	line, predictions, _ := bytes.Cut(content, []byte("\n"))
	record.Predictions = predictions
	whole = job.DecodeJSON(line, &record) == nil && crc32.ChecksumIEEE(predictions) == record.Checksum
	return record, whole && (record.Seal == 0 || record.Seal == record.seal())
}

// Underway returns the trial that has started in a search folder and not finished, if there is one.
func Underway(dir string) (t Trial, found bool) {
	attempts, _ := list(dir, attemptPrefix) // a search that has just ended has no folder, and no attempts
	started, _ := os.ReadFile(filepath.Join(dir, startedFile))
	last := started[bytes.LastIndexByte(started, '\n')+1:]
	found = len(attempts) > 0 && job.DecodeJSON(last, &t) == nil
	return t, found
}

// list returns the paths in dir whose names have a prefix. Unlike a glob, it takes any name for dir.
func list(dir, prefix string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}

// commit makes an attempt the finished trial, by the last rename, and removes its folder. If the trial's out folder is
// to be kept, that moves first.
func commit(dir string, tried attempted, keep bool) error {
	record := tried.Record
	record.Checksum = crc32.ChecksumIEEE(record.Predictions)
	// As it will be read back: JSON replaces bytes that are not UTF-8.
	record.Message = strings.ToValidUTF8(record.Message, "\uFFFD")
	record.Epochs = strings.ToValidUTF8(record.Epochs, "\uFFFD")
	record.Seal = record.seal()
	line, err := json.Marshal(record)
	if err != nil {
		return err
	}
	draft, kept := tried.folder+".record", OutDir(dir, record.Number)
	content := slices.Concat(line, []byte("\n"), record.Predictions)
	err = errors.Join(os.WriteFile(draft, content, 0o666), os.RemoveAll(kept))
	if keep && err == nil {
		err = os.Rename(tried.out, kept)
	}
	if err != nil {
		return err
	}
	if err := os.Rename(draft, filepath.Join(dir, fmt.Sprintf("%s%03d", recordPrefix, record.Number))); err != nil {
		return err
	}
	return os.RemoveAll(tried.folder)
}

// newAttempt notes that a trial has started, and returns a fresh, empty folder for it.
func newAttempt(dir string, t Trial) (string, error) {
	line, err := json.Marshal(t)
	if err != nil {
		return "", err
	}
	started, err := os.OpenFile(filepath.Join(dir, startedFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return "", err
	}
	_, err = fmt.Fprintf(started, "\n%s", line)
	if err := errors.Join(err, started.Close()); err != nil {
		return "", err
	}
	folder := filepath.Join(dir, attemptPrefix+rand.Text()) // MkdirTemp would shut a lab's other users out of the weights
	return folder, os.Mkdir(folder, 0o777)
}
