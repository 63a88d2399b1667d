package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/traitfold/traitfold/internal/fuzztest"
	"github.com/traitfold/traitfold/internal/testenv"
)

// dump returns a table's header and raw cells.
func dump(path string) (string, error) {
	r, err := Open(path)
	if err != nil {
		return "", err
	}
	rows := []string{strings.Join(r.Header, "|")}
	for r.Next() {
		cells := make([]string, len(r.Header))
		for i := range cells {
			cells[i] = r.Raw(i)
		}
		rows = append(rows, strings.Join(cells, "|"))
	}
	return strings.Join(rows, "\n"), r.Close()
}

func TestParquetAsPandasWritesIt(t *testing.T) {
	dir := t.TempDir()
	testenv.Python(t, nil, "testdata/parquet_files.py", dir)
	const frame = "sample|f64|f32|count|group\na|0.1|0.1|1|x\nZoë||-2.5e-07||\nc|1.2345678912345e-20||123456789012|x"
	long := "sample|x"
	for i := range 1000 {
		long += fmt.Sprintf("\ns%d|%d", i, i%7)
	}
	for name, want := range map[string]string{
		"snappy": frame, "gzip": frame, "zstd": frame, "brotli": frame, "lz4": frame, "none": frame, "v2": frame,
		"index": frame, "unnamed": strings.TrimPrefix(frame, "sample"), "groups": long,
		"range":   "id|0|1\n5|1.5|2\n7|3.5|4",
		"seconds": "file|end|x\na.wav|1.5|1",
		"lists":   "id|v_0|v_1|words.list.element\na|0.5|1|(a list)\nb|||\nc|(a list of 1)|(a list of 1)|(a list)",
		"types": "half|decimal|u32|u64|i8|yes|day|at|nothing\n" +
			"-1.5|-1234e-2|4000000000|18446744073709551615|-3|true|2020-01-02|2020-01-02 03:04:05|",
	} {
		if got, err := dump(filepath.Join(dir, name+".parquet")); err != nil || got != want {
			t.Errorf("%s: got\n%.300s\nerror %v", name, got, err)
		}
	}
	for name, want := range map[string]error{"tall": errRows, "wide": errParquetWide, "long_list": errColumns} {
		path := filepath.Join(dir, name+".parquet")
		if err := fuzztest.Bounded(t, func() error { _, err := Open(path); return err }); !errors.Is(err, want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func FuzzParquet(f *testing.F) {
	type row struct {
		ID    string    `parquet:"id,dict,snappy"`
		Value *float64  `parquet:"value"`
		List  []float32 `parquet:"list,list"`
	}
	var sound bytes.Buffer
	if err := parquet.Write(&sound, []row{{"a", new(1.5), []float32{1, 2}}, {"b", nil, nil}}); err != nil {
		f.Fatal(err)
	}
	path := save(f, "")
	fuzztest.Run(f, 500, [][]byte{sound.Bytes()}, func(t *testing.T, file []byte) error {
		if err := os.WriteFile(path, file, 0o666); err != nil {
			t.Fatal(err)
		}
		_, err := read(path)
		return err
	})
}
