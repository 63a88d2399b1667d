package udiva

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/datasets/folder"
	"github.com/traitfold/traitfold/tabular"
)

// How the numbers in task_limits.json are taken. One public loader, Act-LuisArellano/experiment-udiva on GitHub, takes
// them as seconds. No second source confirms that, so by default the recordings decide.
const (
	Auto    = "auto" // in the unit that fits the recordings
	Frames  = "frames"
	Seconds = "seconds"
	Ignore  = "ignore"
)

const (
	frameRate   = 25
	probes      = 9       // recordings whose length decides the unit
	longestTask = 30 * 60 // seconds; stands in for a length that cannot be measured
)

type sessionTask struct{ session, task string }

// stretches is the starts and ends of one task's parts, in order and in the file's unit.
type stretches [][2]float64

func readLimits(paths []string) (map[sessionTask]stretches, error) {
	limits := map[sessionTask]stretches{}
	var errs []error
	for _, path := range paths {
		file, err := folder.ReadWhole(path)
		if err == nil {
			err = parseLimits(path, file, limits)
		}
		errs = append(errs, err)
	}
	return limits, errors.Join(errs...)
}

// parseLimits adds the entries of {session: {task: [[start, end], ...]}} to limits.
func parseLimits(path string, file []byte, limits map[sessionTask]stretches) error {
	const form = "{session: {task: [[start, end]]}}"
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	var sessions map[string]map[string]json.RawMessage
	if err := json.Unmarshal(text, &sessions); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line := 1 + bytes.Count(text[:min(int(syntax.Offset), len(text))], []byte("\n"))
			return fmt.Errorf("%s:%d: %w; use the file as distributed", path, line, err)
		}
		return fmt.Errorf("%s: the file is not of the form %s; use it as distributed", path, form)
	}
	var problems tabular.Problems
	for _, session := range slices.Sorted(maps.Keys(sessions)) {
		for _, name := range slices.Sorted(maps.Keys(sessions[session])) {
			folded := tabular.Fold(name)
			task := slices.IndexFunc(Tasks, func(task string) bool { return folded != "" && strings.HasPrefix(task, folded) })
			times, ok := parseStretches(sessions[session][name])
			switch {
			case folded == "gaze": // a fifth task, which the release has no recordings of
			case task < 0:
				problems.Add(path, 0, "session %s: %q is not one of the tasks %s; the form is %s",
					tabular.Shorten(session), tabular.Shorten(name), strings.Join(Tasks, ", "), form)
			case !ok:
				problems.Add(path, 0, "session %s, %s: %s is not a list of [start, end] that run forward and do not overlap; correct it, or pass --limits ignore",
					tabular.Shorten(session), name, tabular.Shorten(string(sessions[session][name])))
			case len(times) > 0:
				key := sessionTask{sessionID(strings.TrimSpace(session)), Tasks[task]}
				if other := limits[key]; other != nil && !slices.Equal(other, times) {
					problems.Add(path, 0, "session %s, %s: other limits were already given; keep one set", tabular.Shorten(session), name)
				}
				limits[key] = times
			}
		}
	}
	return problems.Err()
}

func parseStretches(text []byte) (stretches, bool) {
	var pairs [][]moment
	if json.Unmarshal(text, &pairs) != nil {
		pairs = make([][]moment, 1)
		if json.Unmarshal(text, &pairs[0]) != nil {
			return nil, false
		}
	}
	var times stretches
	for _, pair := range pairs {
		if len(pair) != 2 || pair[0] < 0 || pair[1] <= pair[0] {
			return nil, false
		}
		times = append(times, [2]float64{float64(pair[0]), float64(pair[1])})
	}
	slices.SortFunc(times, func(a, b [2]float64) int { return cmp.Compare(a[0], b[0]) })
	for i := 1; i < len(times); i++ {
		if times[i][0] < times[i-1][1] {
			return nil, false
		}
	}
	return times, true
}

// moment is a number, perhaps in quotes, or a clock time such as "00:04:10.5" in seconds.
type moment float64

var momentForm = regexp.MustCompile(`^(\d{1,9}:){0,2}\d{1,9}(\.\d+)?([eE][+-]?\d\d?)?$`)

func (m *moment) UnmarshalJSON(text []byte) error {
	clock := strings.Trim(string(text), `"`)
	if !momentForm.MatchString(clock) {
		return errors.New("not a time")
	}
	*m = 0
	for field := range strings.SplitSeq(clock, ":") {
		x, _ := strconv.ParseFloat(field, 64) // momentForm has checked it
		*m = *m*60 + moment(x)
	}
	return nil
}

// span is the stretches in seconds.
func (s stretches) span(unit string) datasets.Span {
	seconds := func(x float64) float64 {
		if unit == Frames {
			return x / frameRate
		}
		return x
	}
	span := datasets.Span{Start: seconds(s[0][0]), End: seconds(s[len(s)-1][1])}
	for i := 1; i < len(s); i++ {
		if s[i-1][1] < s[i][0] {
			span.Pauses = append(span.Pauses, [2]float64{seconds(s[i-1][1]), seconds(s[i][0])})
		}
	}
	return span
}

// findUnit returns the unit that most of a few tasks fit: they end within their recording, and fill over a tenth of
// it. The units are 25 times apart, so no task fits both.
func findUnit(samples []*sample, length func(path string) (float64, error)) (string, error) {
	votes, example := map[string]int{}, ""
	asked := min(probes, len(samples))
	for i := range asked {
		s := samples[i*len(samples)/asked]
		path := cmp.Or(s.openFace, s.video)
		seconds, err := length(path)
		if err != nil { // extraction will say what is wrong with the file, and checks every end against its recording
			seconds = longestTask
		}
		fits := ""
		for _, unit := range []string{Frames, Seconds} {
			if span := s.limits.span(unit); span.End <= seconds+1 && (span.End-span.Start > seconds/10 || err != nil) {
				fits = unit
			}
		}
		if votes[fits]++; fits == "" || example == "" {
			example = fmt.Sprintf("%s: it lasts %g s, and its task limits are %v", path, math.Round(seconds), s.limits)
		}
		if fits != "" && 2*votes[fits] > asked {
			return fits, nil
		}
	}
	return "", fmt.Errorf("%s; neither frames nor seconds fit most recordings; pass --limits frames or --limits seconds, or --limits ignore if the recordings are already cut", example)
}
