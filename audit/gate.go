package audit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/scoring"
	"github.com/traitfold/traitfold/spec"
)

// CheckAccept refuses an experiment file that accepts a check which the audit does not have.
func CheckAccept(file *spec.Experiment) error {
	var problems []error
	for i, check := range file.Accept {
		if !slices.Contains(Checks, check) {
			problems = append(problems, file.Errorf(spec.At{"accept", i},
				"the audit has no check %q; use one of %s", check, strings.Join(Checks, ", ")))
		}
	}
	return errors.Join(problems...)
}

// accepts reports whether the experiment may run though a check fails.
func (s Subject) accepts(check string) bool {
	if s.File == nil {
		return false
	}
	return slices.Contains(s.File.Accept, check) || check == PartnerOverlap && s.File.Split.Partners == spec.Ignore
}

// Refusal is a run's refusal to start.
type Refusal struct {
	Findings []Finding // those that fail, and are not accepted
	file     *spec.Experiment
}

func (r Refusal) Error() string {
	var text strings.Builder
	accept := slices.Clone(r.file.Accept)
	for _, f := range r.Findings {
		fmt.Fprintf(&text, "%s: %s fails: %s\n", r.file.Path, f.Check, f.Detail)
		accept = append(accept, f.Check)
	}
	fmt.Fprintf(&text, "nothing was trained; to run all the same, add 'accept: [%s]' to the experiment file, "+
		"and every table will say so", strings.Join(accept, ", "))
	return text.String()
}

// Gate runs the checks that need no predictions, tells of their warnings, and refuses their failures.
// It says whether the subject is Cleared, which one with an accepted failure is not.
func (s Subject) Gate(note func(string)) (cleared bool, err error) {
	var failed []Finding
	findings := Before(s)
	for _, f := range findings {
		switch {
		case f.Status == Fail && !s.accepts(f.Check):
			failed = append(failed, f)
		case f.Status == Warn && f.Check != Coding && note != nil: // the study's own notes name the items
			note(fmt.Sprintf("warning: %s: %s", f.Check, f.Detail))
		}
	}
	if failed == nil {
		return !slices.ContainsFunc(findings, func(f Finding) bool { return f.Status == Fail }), nil
	}
	return false, Refusal{failed, s.File}
}

// Caveats returns a warning for each check that fails, accepted or not. They belong under every table, and since
// tables are passed on, they hold no id.
func (s Subject) Caveats() scoring.Warnings {
	var caveats scoring.Warnings
	var early []Finding
	if !s.Cleared {
		early = Before(s.Anonymous())
	}
	for _, f := range append(early, s.constantPredictions()) { // the other checks only warn
		if f.Status != Fail {
			continue
		}
		verdict := "fails"
		if s.accepts(f.Check) {
			verdict = "fails, and is accepted"
		}
		caveats = append(caveats, scoring.Warning{Text: fmt.Sprintf("The audit's %s %s: %s", f.Check, verdict, f.Found)})
	}
	return caveats
}

// Anonymous returns the subject with its people numbered, as a bundle numbers them.
func (s Subject) Anonymous() Subject {
	people := s.Study.People()
	s.Alias = func(id string) string {
		i, found := slices.BinarySearch(people, id)
		if !found {
			return "a person without samples"
		}
		return fmt.Sprint("person ", i+1)
	}
	return s
}
