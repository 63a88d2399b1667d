// Package yamlsize checks a YAML file before it is decoded: that it is text, and that the work is bounded.
package yamlsize

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Limits on a YAML file. The library compares each key of a mapping with every other, and copies what an alias names.
const (
	maxEntries = 2000    // of one list or mapping
	maxValues  = 100_000 // in all, with aliases written out
	maxDepth   = 100
)

// CheckText refuses a file that is neither UTF-8 nor UTF-16 with its mark, as the library would without giving the line.
func CheckText(path string, text []byte) error {
	if bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff")) {
		return nil
	}
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if !utf8.Valid(line) {
			return fmt.Errorf("%s:%d: this is not UTF-8 text; save the file as UTF-8, as YAML always is "+
				"(--encoding and data.encoding are for tables)", path, number)
		}
	}
	return nil
}

// Check refuses YAML that would take long to decode. Its error starts with the path and the line.
func Check(path string, root *yaml.Node) error {
	values := 0
	var visit func(node *yaml.Node, depth int) error
	visit = func(node *yaml.Node, depth int) error {
		values++
		entries := len(node.Content)
		if node.Kind == yaml.MappingNode {
			entries /= 2
		}
		switch {
		case values > maxValues || depth > maxDepth:
			return fmt.Errorf("%s:%d: with its aliases written out, the file is over the limit of %d values "+
				"or %d levels; move bulk data to a file of its own", path, node.Line, maxValues, maxDepth)
		case entries > maxEntries:
			return fmt.Errorf("%s:%d: %d entries are over the limit of %d in one list or set of keys; "+
				"move bulk data to a file of its own", path, node.Line, entries, maxEntries)
		case node.Alias != nil:
			return visit(node.Alias, depth+1)
		}
		lines := map[string]int{} // by key
		for i, child := range node.Content {
			if node.Kind == yaml.MappingNode && i%2 == 0 {
				if first, twice := lines[child.Value]; twice {
					return fmt.Errorf("%s:%d: key %q already defined at line %d; keep one",
						path, child.Line, child.Value, first)
				}
				lines[child.Value] = child.Line
			}
			if err := visit(child, depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	return visit(root, 0)
}
