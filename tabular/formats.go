package tabular

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

// FormatError refuses a file of a known format that cannot be read.
type FormatError struct {
	Format string // such as "an ARFF file"
	Cause  string // such as "which traitfold does not read"
	Way    string
}

func (e *FormatError) Error() string {
	return fmt.Sprintf("this is %s, %s; %s", e.Format, e.Cause, e.Way)
}

// A foreignFormat is known only to be named in a refusal.
type foreignFormat struct {
	name       string
	start      *regexp.Regexp // of a file, with each byte as one character
	extensions []string
	way        string
}

const (
	fromPandas = "load it in pandas, and save it with to_csv or to_parquet"
	withIDs    = "save it as CSV or Parquet, with a header and a column of ids"
)

var foreignFormats = []foreignFormat{
	{"an ARFF file", regexp.MustCompile(`(?i)^(\xef\xbb\xbf)?\s*(%.*\s+)*@relation\s`), []string{".arff"},
		"save it as CSV: in Weka with Save, or in openSMILE with -csvoutput in place of -O"},
	{"an R data file", regexp.MustCompile(`^(X\n\x00\x00\x00|RDX\d\n)`), []string{".rds", ".rda", ".rdata"},
		`load it in R, and save it with write.csv(x, "table.csv", row.names = FALSE)`},
	{"a NumPy file", regexp.MustCompile(`^\x93NUMPY`), []string{".npy", ".npz"}, withIDs},
	{"a MATLAB file", regexp.MustCompile(`^MATLAB \d\.\d MAT`), []string{".mat"}, withIDs},
	{"an HDF5 file", regexp.MustCompile(`^\x89HDF`), []string{".h5", ".hdf5"}, withIDs},
	{"a Feather file", regexp.MustCompile(`^ARROW1\x00`), []string{".feather", ".arrow"}, fromPandas},
	{"a Python pickle", regexp.MustCompile(`^\x80[\x02-\x05]`), []string{".pkl", ".pickle"}, fromPandas},
	{"a SAS file", regexp.MustCompile(`^HEADER RECORD\*{7}`), []string{".sas7bdat", ".xpt"}, "export it as CSV"},
	{"an OpenDocument spreadsheet", regexp.MustCompile(`(?s)^PK.{28}mimetype.*opendocument`), []string{".ods"},
		"save it as XLSX or CSV"},
	{"an old or password-protected Excel file", regexp.MustCompile(`^\xd0\xcf\x11\xe0`), []string{".xls"},
		"save it as XLSX or CSV, without a password"},
	{"a compressed file", regexp.MustCompile(`^(\x1f\x8b|\xfd7zXZ|\x28\xb5\x2f\xfd)`), nil, "unpack it first"},
}

// refuseForeign returns a FormatError, or nil. It goes by a file's start and by its name, as R and NumPy compress
// their files. The name .xls says nothing: programs give it to text and to XLSX.
func refuseForeign(path string, start []byte) error {
	characters, err := charmap.ISO8859_1.NewDecoder().Bytes(start)
	if err != nil {
		return err
	}
	extension := extensionOf(path)
	for _, format := range foreignFormats {
		if format.start.Match(characters) || extension != ".xls" && slices.Contains(format.extensions, extension) {
			return &FormatError{format.name, "which traitfold does not read", format.way}
		}
	}
	return nil
}

var readExtensions = []string{
	".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xlsm", ".parquet", ".pq", ".sav", ".zsav", ".por", ".dta",
}

// IsTable reports whether a file is named as a table that can be read.
func IsTable(path string) bool { return slices.Contains(readExtensions, extensionOf(path)) }

// IsForeignTable reports whether a file is named as data in a format that Open knows, and refuses by its name.
func IsForeignTable(path string) bool {
	extension := extensionOf(path)
	return slices.ContainsFunc(foreignFormats, func(f foreignFormat) bool {
		return slices.Contains(f.extensions, extension)
	})
}

func extensionOf(path string) string { return strings.ToLower(filepath.Ext(path)) }
