package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/traitfold/traitfold/datasets/survey"
	"github.com/traitfold/traitfold/spec"
)

const repository = "../../"

// pages returns the text of each page of the manual, by its path.
func pages(t *testing.T) map[string]string {
	top, _ := filepath.Glob(repository + "*.md")
	docs, _ := filepath.Glob(repository + "docs/*.md")
	if len(top) == 0 || len(docs) == 0 {
		t.Fatal("the manual has moved")
	}
	texts := map[string]string{}
	for _, path := range slices.Concat(top, docs) {
		texts[path] = lab{T: t}.read(path)
	}
	return texts
}

var fenced = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

func codeBlocks(page, language string) (blocks []string) {
	for _, match := range fenced.FindAllStringSubmatch(page, -1) {
		if match[1] == language {
			blocks = append(blocks, match[2])
		}
	}
	return blocks
}

// isCurrent compares a generated file with what it should hold, or writes it under TRAITFOLD_TEST_UPDATE.
func isCurrent(t *testing.T, name, want string) {
	l := lab{T: t, dir: repository}
	if os.Getenv("TRAITFOLD_TEST_UPDATE") != "" {
		l.write(name, want)
	}
	if l.read(l.path(name)) != want {
		t.Errorf("%s is out of date; run 'make docs'", name)
	}
}

// anchor is what GitHub makes of a heading.
func anchor(heading string) string {
	return strings.ReplaceAll(regexp.MustCompile(`[^\pL\pN_ -]`).ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
}

func TestTheManualsLinksResolve(t *testing.T) {
	manual := pages(t)
	link, heading := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), regexp.MustCompile(`(?m)^#+ (.*)$`)
	for path, page := range manual {
		prose := regexp.MustCompile("`[^`\n]*`").ReplaceAllString(fenced.ReplaceAllString(page, ""), "")
		for _, match := range link.FindAllStringSubmatch(prose, -1) {
			target := path
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(path), match[1])
			}
			headings := heading.FindAllStringSubmatch(fenced.ReplaceAllString(manual[target], ""), -1)
			_, err := os.Stat(target)
			if err != nil || match[2] != "" && !slices.ContainsFunc(headings, func(h []string) bool { return anchor(h[1]) == match[2] }) {
				t.Errorf("%s: %s leads nowhere", path, match[0][1:])
			}
		}
	}
}

func TestTheManualNamesRealCommandsAndFlags(t *testing.T) {
	indented := regexp.MustCompile(`(?m)^    .*\n`)
	for _, page := range pages(t) {
		blocks := append(codeBlocks(page, "sh"), indented.FindAllString(fenced.ReplaceAllString(page, ""), -1)...)
		for _, line := range commandLines(strings.Join(blocks, "")) {
			parse(t, line)
		}
	}
}

func TestTheManualsYAMLHasRealKeys(t *testing.T) {
	for path, page := range pages(t) {
		for _, block := range codeBlocks(page, "yaml") {
			l := lab{T: t, dir: t.TempDir()}
			l.write("example.yaml", block)
			var keys map[string]any
			err := yaml.Unmarshal([]byte(block), &keys)
			switch {
			case err != nil:
			case keys["runner"] != nil:
				t.Setenv("TRAITFOLD_CONFIG", l.path("example.yaml"))
				_, err = machineSettings()
			case keys["traits"] != nil || keys["base"] != nil:
				_, err = survey.LoadKey(l.path("example.yaml"))
			default:
				if keys["params"] != nil { // a part of a model
					block = "models:\n- kind: mflf\n  " + strings.ReplaceAll(block, "\n", "\n  ") + "\n"
				}
				if keys["data"] == nil {
					block += "data: {participants: participants.csv}\n"
				}
				if _, err = spec.Parse("example.yaml", []byte(block)); err == nil {
					err = validate(t, block)
				}
			}
			if err != nil {
				t.Errorf("%s: %v\n%s", path, err, block)
			}
		}
	}
}
