package spec

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
)

var (
	yamlLine    = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)
	yamlUnknown = regexp.MustCompile(`(?s)^field (.*) not found in type (\S+)$`)
	yamlType    = regexp.MustCompile("(?s)^cannot unmarshal !!(\\w+)(?: `(.*)`)? into (\\S+)$")

	unquotedPattern = regexp.MustCompile(`: +(\{(participant|session|task)\}|\*[*_/{-])`)
)

// sections are the mappings with fixed keys, under the names that the YAML library's messages give them.
var sections = func() map[string]reflect.Type {
	byName := map[string]reflect.Type{}
	for _, v := range []any{Experiment{}, Data{}, Patterns{}, Split{}, Spectral{}, Model{}, Range{}, Sweep{},
		Reference{}, Figure{}} {
		byName[reflect.TypeOf(v).String()] = reflect.TypeOf(v)
	}
	return byName
}()

// explain rewords a message of the YAML library, which speaks of Go types, for the person who wrote the file.
func (e *Experiment) explain(message string) error {
	parts := yamlLine.FindStringSubmatch(message)
	place, cause := e.Path, parts[2]
	if parts[1] != "" {
		place += ":" + parts[1]
	}
	if m := yamlUnknown.FindStringSubmatch(cause); m != nil {
		cause = fmt.Sprintf("unknown key %q; the keys here are %s", m[1], keys(m[2]))
	} else if m := yamlType.FindStringSubmatch(cause); m != nil {
		found := map[string]string{"seq": "a list", "map": "a set of keys"}[m[1]]
		if found == "" {
			found = fmt.Sprintf("%q", m[2])
		}
		cause = fmt.Sprintf("found %s, expected %s", found, expected(m[3]))
	} else if strings.Contains(cause, "cannot start any token") || strings.Contains(cause, "tab character") {
		cause += "; indent with spaces, not tabs, and quote a value that starts with a symbol"
	} else if unquotedPattern.Match(e.Source) {
		cause += `; quote a pattern that starts with a brace or a star, as in "{participant}.mp4"`
	}
	return fmt.Errorf("%s: %s", place, cause)
}

func keys(section string) string {
	var names []string
	for field := range sections[section].Fields() {
		if name := field.Tag.Get("yaml"); name != "" && name != "-" {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

func expected(goType string) string {
	switch {
	case strings.HasPrefix(goType, "[]"):
		return "a list such as [a, b]"
	case strings.HasPrefix(goType, "int"):
		return "a whole number"
	case goType == "float64":
		return "a number such as 0.5"
	case goType == "bool":
		return "true or false"
	case goType == "string":
		return "text; quote it if it holds brackets or a colon"
	case sections[goType] != nil:
		return "keys out of " + keys(goType)
	}
	return "name: value pairs"
}
