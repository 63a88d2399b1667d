package survey

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/tabular"
)

const maxKeyBytes = 1 << 20

// LoadKey returns a built-in key by name, or reads a key file: a table if it is named like one, and else YAML.
func LoadKey(inventory string) (*aggregation.Key, error) {
	if key, ok := builtin(inventory); ok {
		return key, nil
	}
	file, err := os.Open(inventory)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, OptionError{"inventory",
			fmt.Errorf("the inventory %q is neither built in nor a key file; use one of %s, or a file's path",
				inventory, strings.Join(aggregation.Inventories, ", "))}
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	if tabular.IsTable(inventory) {
		return readKeyTable(inventory)
	}
	text, err := io.ReadAll(io.LimitReader(file, maxKeyBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxKeyBytes {
		return nil, fmt.Errorf("%s: over the limit of 1 MiB for a key file", inventory)
	}
	return aggregation.ParseKey(inventory, text)
}

// IsBuiltin reports whether an inventory is the name of a built-in key, and not the path of a file.
func IsBuiltin(inventory string) bool {
	_, ok := builtin(inventory)
	return ok
}

func builtin(inventory string) (*aggregation.Key, bool) {
	if strings.ContainsAny(inventory, `/\.`) {
		return nil, false
	}
	return aggregation.Builtin(inventory)
}

// readKeyTable reads a key with a row for each item.
func readKeyTable(path string) (*aggregation.Key, error) {
	traitNames, reversedNames := []string{"trait", "domain", "scale"}, []string{"reversed", "reverse"}
	r, err := tabular.OpenFunc(path, func(names []string) float64 {
		return (tabular.Any(names, "item") + tabular.Any(names, traitNames...) + tabular.Any(names,
			reversedNames...)) / 3
	})
	if err != nil {
		return nil, err
	}
	number, trait, reversed := r.Require("item"), r.Require(traitNames...), r.Require(reversedNames...)
	facet, endColumns := r.Column("facet"), [2]int{r.Column("min"), r.Column("max")}
	if min(number, trait, reversed) < 0 {
		return nil, r.Close()
	}
	var items []aggregation.Item
	ends := [2]float64{math.NaN(), math.NaN()}
	lines := map[int]int{}
	for r.Next() {
		x := r.Number(number)
		if x != math.Trunc(x) || x < 1 || x > aggregation.MaxItems {
			r.CellErrorf(number, "%q is not an item's number; number the items from 1, up to %d",
				tabular.Shorten(r.Raw(number)), aggregation.MaxItems)
			continue
		}
		n := int(x)
		if lines[n] > 0 {
			r.Errorf("item %d is also on line %d; an item belongs to one scale", n, lines[n])
		}
		lines[n] = r.Line()
		items = append(items, make([]aggregation.Item, max(0, n-len(items)))...)
		items[n-1] = aggregation.Item{
			Trait: aggregation.ScaleName(r.ID(trait)), Facet: aggregation.ScaleName(r.Optional(facet)), Reversed: readReversed(r, reversed),
		}
		for i, column := range endColumns {
			if end := r.Number(column); math.IsNaN(ends[i]) {
				ends[i] = end
			} else if !math.IsNaN(end) && end != ends[i] {
				r.CellErrorf(column, "%v differs from the %v above; all items share one scale", end, ends[i])
			}
		}
	}
	if err := r.Close(); err != nil {
		return nil, err
	}
	if _, err := aggregation.NewKey(path, 0, 1, items); err != nil {
		return nil, atEachLine(path, err)
	}
	if math.IsNaN(ends[0]) && math.IsNaN(ends[1]) {
		for _, key := range builtinKeys() {
			if slices.Equal(key.Items, items) {
				return key, nil
			}
		}
	}
	if math.IsNaN(ends[0] + ends[1]) {
		return nil, fmt.Errorf("%s: the key differs from those built in, and does not state its scale's ends; check its items and names, and add columns min and max", path)
	}
	key, err := aggregation.NewKey(path, ends[0], ends[1], items)
	if err != nil {
		return nil, atEachLine(path, err)
	}
	return key, nil
}

// readReversed does not take signs, nor an empty cell: 1 is "reversed" here and "forward" in a column of 1 and -1.
func readReversed(r *tabular.Reader, column int) bool {
	cell := r.Text(column)
	x, _ := tabular.ParseNumber(cell)
	switch word := strings.ToLower(cell); {
	case x == 1 || slices.Contains([]string{"true", "yes", "y", "r"}, word):
		return true
	case x != 0 && !slices.Contains([]string{"false", "no", "n"}, word):
		r.CellErrorf(column, "%q does not say whether the item is reversed; write 1 if it is, and 0 if not",
			tabular.Shorten(cell))
	}
	return false
}

// atEachLine starts each line of an error with a place.
func atEachLine(place string, err error) error {
	return errors.New(place + ": " + strings.ReplaceAll(err.Error(), "\n", "\n"+place+": "))
}
