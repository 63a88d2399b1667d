package aggregation

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"go.yaml.in/yaml/v3"

	"golang.org/x/text/unicode/norm"

	"github.com/traitfold/traitfold/internal/yamlsize"
)

// Inventories names the built-in keys. The first is the default.
var Inventories = []string{
	"bfi2", "bfi2-s", "bfi2-xs", "bfi44", "bfi10", "tipi", "hexaco60", "ipip50", "mini-ipip", "ipip-neo-120",
}

// MaxItems is the most items that a key may have.
const MaxItems = 1000

//go:embed inventories
var inventoryFiles embed.FS

var builtins = sync.OnceValue(func() map[string]*Key {
	keys := map[string]*Key{}
	for _, name := range Inventories {
		text, errRead := inventoryFiles.ReadFile("inventories/" + name + ".yaml")
		key, err := parseKey(name, text, nil)
		if err := errors.Join(errRead, err); err != nil {
			panic(err)
		}
		keys[letters(name)] = key
	}
	return keys
})

// Builtin returns a built-in key, which callers must not change. Case and punctuation do not count: BFI-2 is bfi2.
func Builtin(name string) (*Key, bool) {
	key, ok := builtins()[letters(name)]
	return key, ok
}

type keyFile struct {
	Name    string              `yaml:"name"`
	Base    string              `yaml:"base"`
	Min     *float64            `yaml:"min"`
	Max     *float64            `yaml:"max"`
	Answers map[string]*float64 `yaml:"answers"`
	Traits  yaml.Node           `yaml:"traits"`
}

// ParseKey reads the text of a YAML key file. Each error starts with name.
func ParseKey(name string, text []byte) (*Key, error) { return parseKey(name, text, Builtin) }

func parseKey(name string, text []byte, builtin func(string) (*Key, bool)) (*Key, error) {
	if err := yamlsize.CheckText(name, text); err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, placed(name, err)
	}
	if err := yamlsize.Check(name, &document); err != nil {
		return nil, err
	}
	var file keyFile
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&file); err != nil && !errors.Is(err, io.EOF) {
		return nil, placed(name, err)
	}
	items, err := parseTraits(&file.Traits)
	if err != nil {
		return nil, placed(name, err)
	}
	if file.Base != "" {
		base, ok := builtin(file.Base)
		if !ok {
			return nil, fmt.Errorf("%s: base %q is not built in; use one of %s", name, file.Base,
				strings.Join(Inventories, ", "))
		}
		file.Name, file.Min, file.Max = cmp.Or(file.Name, base.Title), cmp.Or(file.Min, &base.Min), cmp.Or(file.Max,
			&base.Max)
		if items == nil {
			items = base.Items
		}
	}
	if file.Min == nil || file.Max == nil {
		return nil, fmt.Errorf("%s: the scale's ends are not stated; add min and max, or a base such as bfi2", name)
	}
	key, err := NewKey(name, *file.Min, *file.Max, items)
	if err != nil {
		return nil, placed(name, err)
	}
	if file.Answers != nil {
		key.Answers = map[string]float64{}
	}
	for _, words := range slices.Sorted(maps.Keys(file.Answers)) {
		x := file.Answers[words]
		if x == nil {
			return nil, fmt.Errorf("%s: the answer %q is empty; give it a value from %v to %v", name, words, key.Min,
				key.Max)
		}
		if !(*x >= key.Min && *x <= key.Max) {
			return nil, fmt.Errorf("%s: the answer %q is %v; give it a value from %v to %v", name, words, *x, key.Min,
				key.Max)
		}
		key.Answers[words] = *x
	}
	key.Title = cmp.Or(file.Name, name)
	return key, nil
}

var (
	yamlLine     = regexp.MustCompile(`^(?:yaml: )?\s*(?:line (\d+): )?`)
	unknownField = regexp.MustCompile(`field (.*) not found in type .*`)
	wrongType    = regexp.MustCompile(`cannot unmarshal !!\w+ ?(.*) into .*`)
)

// placed starts each line of an error with the file and, where known, the line, and puts YAML's errors in users' terms.
func placed(name string, err error) error {
	var problems []error
	for line := range strings.SplitSeq(strings.TrimPrefix(err.Error(), "yaml: unmarshal errors:\n"), "\n") {
		found := yamlLine.FindStringSubmatch(line)
		cause := unknownField.ReplaceAllString(line[len(found[0]):],
			"unknown key $1; use name, base, min, max, answers or traits")
		cause = wrongType.ReplaceAllString(cause,
			"the value $1 is of the wrong kind; min and max are numbers, and answers maps words to numbers")
		problems = append(problems, fmt.Errorf("%s: %s", strings.TrimSuffix(name+":"+found[1], ":"), cause))
	}
	return errors.Join(problems[:min(len(problems), 10)]...)
}

// parseTraits reads a map from each trait to its items, or to a map from each facet to its items.
// It follows no alias, so a small file cannot stand for a large one.
func parseTraits(traits *yaml.Node) ([]Item, error) {
	if traits.IsZero() {
		return nil, nil
	}
	var items []Item
	var problems []error
	fail := func(node *yaml.Node, format string, args ...any) {
		problems = append(problems, fmt.Errorf("line %d: %s", node.Line, fmt.Sprintf(format, args...)))
	}
	list := func(node *yaml.Node, trait, facet string) {
		if node.Kind != yaml.SequenceNode || len(node.Content) == 0 {
			fail(node, "%s has no list of items; write one such as [1, 6R, 11]", cmp.Or(facet, trait))
			return
		}
		for _, entry := range node.Content {
			n, reversed, ok := ParseItem(entry.Value)
			switch {
			case !ok || entry.Kind != yaml.ScalarNode:
				fail(entry, "%q is not an item; write its number, from 1 to %d, and R after a reversed one",
					entry.Value, MaxItems)
			case n <= len(items) && items[n-1].Trait != "":
				fail(entry, "item %d is listed twice; an item belongs to one scale", n)
			default:
				items = append(items, make([]Item, max(0, n-len(items)))...)
				items[n-1] = Item{trait, facet, reversed}
			}
		}
	}
	if traits.Kind != yaml.MappingNode {
		fail(traits, "traits is not a map; write a line such as \"extraversion: [1, 6R]\" for each trait")
		return nil, problems[0]
	}
	for pair := range slices.Chunk(traits.Content, 2) {
		trait := ScaleName(pair[0].Value)
		if pair[1].Kind != yaml.MappingNode {
			list(pair[1], trait, "")
			continue
		}
		for facet := range slices.Chunk(pair[1].Content, 2) {
			list(facet[1], trait, ScaleName(facet[0].Value))
		}
	}
	return items, errors.Join(problems...)
}

// ParseItem reads an item as keys print it: 7, or 7R for a reversed one.
func ParseItem(text string) (number int, reversed, ok bool) {
	digits, reversed := strings.CutSuffix(strings.ToUpper(strings.TrimSpace(text)), "R")
	number, err := strconv.Atoi(strings.TrimSpace(digits))
	return number, reversed, err == nil && number >= 1 && number <= MaxItems
}

var otherSpellings = map[string]string{
	"openmindedness": Openness, "opennesstoexperience": Openness, "opennesstoexperiences": Openness,
	"extroversion": Extraversion, "neuroticism": NegativeEmotionality, "organisation": "organization",
}

// KnownScale returns the target name of a Big Five trait or BFI-2 facet in any of its usual spellings.
func KnownScale(spelling string) (string, bool) {
	name, ok := knownScales()[letters(spelling)]
	return name, ok
}

var knownScales = sync.OnceValue(func() map[string]string {
	names := maps.Clone(otherSpellings)
	for _, name := range slices.Concat(Traits, bfi2Facets) {
		names[letters(name)] = name
	}
	return names
})

var wordStart = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)

// ScaleName returns the target name of a scale: a known one's, or else its own in snake case.
func ScaleName(spelling string) string {
	if name, ok := KnownScale(spelling); ok {
		return name
	}
	return strings.Join(strings.FieldsFunc(strings.ToLower(wordStart.ReplaceAllString(norm.NFKC.String(spelling), "$1 $2")), isPunctuation), "_")
}

func letters(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(norm.NFKC.String(text)), isPunctuation), "")
}

func isPunctuation(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) }
