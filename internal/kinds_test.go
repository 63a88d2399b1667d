package internal_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/traitfold/traitfold/features"
	"github.com/traitfold/traitfold/models"
	"github.com/traitfold/traitfold/spec"
)

// mayName are the kinds' homes, the templates of the importers, the papers, the demo and init, and the benchmark.
var mayName = []string{
	"features/", "models/", "bench/", "internal/", "experiments/papers/", "datasets/udiva/", "datasets/firstimpressions/",
	"datasets/demo/", "datasets/draft", "cmd/traitfold/import.go",
}

// homonyms are the files in which a kind's name means something else.
var homonyms = map[string][]string{
	"table":    {"cmd/traitfold/", "report/", "bundle/"},                          // a command, a format, a check
	"raw":      {"aggregation/", "datasets/", "spec/data.go", "cmd/traitfold/"},   // a coding of answers
	"auto":     {"runners/", "cmd/traitfold/"},                                    // a choice of device
	"text":     {"datasets/", "cmd/traitfold/features.go", "report/", "tabular/"}, // a column
	"spectral": {"spec/"},                                                         // a key of the experiment file
}

func TestOnlyFeaturesAndModelsNameAKind(t *testing.T) {
	names := features.KindNames()
	for _, kind := range models.Kinds() {
		names = append(names, kind.Name)
	}
	// These are the experiment file's own words: every run has a baseline, a command is the user's, and the rest are controls.
	names = slices.DeleteFunc(names, func(name string) bool {
		return name == spec.Baseline || name == spec.Command || slices.Contains(spec.Controls, name) || slices.Contains(spec.Recordings, name)
	})
	within := func(path string, prefixes []string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(path, prefix) })
	}
	checked := 0
	err := fs.WalkDir(os.DirFS(".."), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || within(path, mayName) {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../"+path, nil, 0)
		if err != nil {
			return err
		}
		checked++
		ast.Inspect(file, func(node ast.Node) bool {
			switch n := node.(type) {
			case *ast.BasicLit:
				text, _ := strconv.Unquote(n.Value)
				_, inner, _ := strings.Cut(text, "traitfold/traitfold/")
				family := strings.HasPrefix(inner, "features/") || strings.HasPrefix(inner, "models/")
				shared := inner == "features/weights" || inner == "features/ffmpeg" || inner == "models/inputs" || inner == "models/kernels"
				if slices.Contains(names, text) && !within(path, homonyms[text]) || family && !shared {
					t.Errorf("%s names %s", path, n.Value)
				}
			case *ast.SelectorExpr: // such as features.Table
				if from, ok := n.X.(*ast.Ident); ok && from.Name == "features" && slices.Contains([]string{"Table", "Spectral"}, n.Sel.Name) {
					t.Errorf("%s names features.%s", path, n.Sel.Name)
				}
			}
			return true
		})
		return nil
	})
	if err != nil || checked < 100 || len(names) < 10 {
		t.Errorf("%d files were checked for %d names: %v", checked, len(names), err)
	}
}
