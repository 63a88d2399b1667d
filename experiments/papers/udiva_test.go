package papers

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/datasets/survey"
	"github.com/traitfold/traitfold/datasets/udiva"
	"github.com/traitfold/traitfold/internal/udivatree"
	"github.com/traitfold/traitfold/spec"
)

func load(t *testing.T, path string) (*spec.Experiment, *datasets.Study) {
	t.Helper()
	exp, err := spec.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	study, err := datasets.Load(exp)
	if err != nil {
		t.Fatal(err)
	}
	return exp, study
}

// imported imports a tree, and returns its study with paths relative to the tree, and the notes.
func imported(t *testing.T, tree *udivatree.Tree, options udiva.Options) (*datasets.Study, string) {
	t.Helper()
	src, dir := tree.Write(t), t.TempDir()
	if options.Answers.Path != "" {
		options.Answers.Path = filepath.Join(src, options.Answers.Path)
	}
	result, err := ImportUDIVA(t.Context(), src, dir, options)
	if err != nil {
		t.Fatal(err)
	}
	if result.Official {
		load(t, filepath.Join(dir, Official))
	}
	_, study := load(t, filepath.Join(dir, Folds))
	for i := range study.Samples {
		s := &study.Samples[i]
		s.Video, s.OpenFace = strings.TrimPrefix(s.Video, src+"/"), strings.TrimPrefix(s.OpenFace, src+"/")
	}
	return study, strings.Join(result.Notes, "\n")
}

func edited(tree *udivatree.Tree, file, pattern, replacement string) *udivatree.Tree {
	tree = tree.Clone()
	for path, content := range tree.Files {
		if strings.Contains(path, file) {
			tree.Files[path] = regexp.MustCompile(pattern).ReplaceAll(content, []byte(replacement))
		}
	}
	return tree
}

// misseated counts the samples whose recordings or labels are not their participant's.
func misseated(tree *udivatree.Tree, study *datasets.Study) (n int) {
	for _, s := range study.Samples {
		if tree.Shows[s.Video] != s.Participant || tree.Shows[s.OpenFace] != s.Participant ||
			tree.Shows[study.Sample(s.PartnerSample).Video] != s.Partner ||
			!slices.Equal(s.Labels[aggregation.Trait], tree.People[tree.Shows[s.Video]].Traits) {
			n++
		}
	}
	return n
}

func TestEachCameraShowsItsSeat(t *testing.T) {
	tree := udivatree.New(t, 2, 1, 1)
	study, notes := imported(t, tree, udiva.Options{})
	if n := misseated(tree, study); n > 0 || len(study.Samples) != 32 {
		t.Errorf("%d of %d samples have someone else's recording or labels", n, len(study.Samples))
	}
	for _, s := range study.Samples {
		part := strings.Replace(s.Split, "validation", "val", 1)
		if !strings.Contains(s.Video, fmt.Sprintf("/%s_recordings_%s/%s/", s.Task, part, s.Session)) ||
			filepath.Base(s.OpenFace)[:5] != filepath.Base(s.Video)[:5] || s.Start != 1 || s.End != 11.6 {
			t.Errorf("%+v", s)
		}
	}
	if !strings.Contains(notes, "facet and nuance need the BFI-2 item answers") || len(study.Levels) != 1 {
		t.Errorf("levels %v, and the notes\n%s", study.Levels, notes)
	}

	swapped, _ := imported(t, edited(tree, "sessions_train", "001002,2,1,", "001002,1,2,"), udiva.Options{})
	if n := misseated(tree, swapped); n != 8 {
		t.Errorf("with one session's seats swapped, the check finds %d samples, want its 8", n)
	}
}

func TestOtherFormsOfTheMetadataGiveTheSameStudy(t *testing.T) {
	tree := udivatree.New(t, 1, 1, 1)
	want, _ := imported(t, tree, udiva.Options{})
	for name, other := range map[string]*udivatree.Tree{
		"session ids as numbers": edited(edited(tree, "sessions_", `\n00`, "\n"), "limits", `"00`, `"`),
		"ids with exponents":     edited(tree, "sessions_train", ",2,1,", ",2E+00,1E+00,"),
		"ids as floats":          edited(tree, "parts_", `\n(\d+),`, "\n$1.0,"),
		"a European spreadsheet": edited(edited(tree, "parts_", ",", ";"), "parts_", `\.`, ","),
		"limits in seconds":      edited(tree, "limits", `25,290`, "1,11.6"),
		"limits as clock times":  edited(tree, "limits", `25,290`, `"00:00:01","00:11.600"`),
		"limits that touch":      edited(tree, "limits", `25,290`, "100,290],[25,100"),
		"a BOM, and bare pairs":  edited(edited(tree, "limits", `^`, "\ufeff"), "limits", `\[\[25,290\]\]`, "[25,290]"),
		"tasks by letter":        edited(tree, "limits", `"(?:(t)alk|(g)host|(l)ego|(a)nimals)"`, `"$1$2$3$4"`),
	} {
		if got, _ := imported(t, other, udiva.Options{}); !reflect.DeepEqual(got.Samples, want.Samples) {
			t.Errorf("%s: got\n%+v\nwant\n%+v", name, got.Samples[0], want.Samples[0])
		}
	}
	paused, _ := imported(t, edited(tree, "limits", `25,290`, "25,100],[150,200],[210,290"), udiva.Options{})
	if got := paused.Samples[0].Span; !reflect.DeepEqual(got, datasets.Span{Start: 1, End: 11.6, Pauses: [][2]float64{{4, 6}, {8, 8.4}}}) {
		t.Errorf("a task in three stretches has the span %v", got)
	}
	if whole, _ := imported(t, tree, udiva.Options{Limits: udiva.Ignore}); whole.Samples[0].End != 0 {
		t.Errorf("with the limits ignored, the span is %v", whole.Samples[0].Span)
	}
}

func TestFaultsInTheReleaseAreNamedAndNothingIsWritten(t *testing.T) {
	tree := udivatree.New(t, 1, 1, 1)
	twice, alone := tree.Clone(), tree.Clone()
	twice.Files["old/001002_FC1_T.csv"] = []byte("other")
	alone.Remove("parts_val")
	for want, broken := range map[string]*udivatree.Tree{
		"sessions_train.csv:2: column PART.2: participant 9 is not in": edited(tree, "sessions_train", ",2,1,", ",2,9,"),
		"sessions_train.csv:2: participant 2 is in both seats":         edited(tree, "sessions_train", ",2,1,", ",2,2,"),
		"sessions_val.csv:2: session 001002 is also at":                edited(tree, "sessions_val", "003004", "001002"),
		"parts_train.csv:1: there is no column named EXTRAVERSION_Z":   edited(tree, "parts_train", "EXTRAVERSION_Z", "E"),
		`parts_train.csv:3: column ID: "Total" is not an id`:           edited(tree, "parts_train", `\n2,`, "\nTotal,"),
		"parts_train.csv:3: participant 1 is also at":                  edited(tree, "parts_train", `\n2,`, "\n1,"),
		"sessions_val.csv: there are no sessions":                      edited(tree, "sessions_val", `\n.+`, ""),
		"is no z-score": edited(tree, "parts_train", `\.`, ""),
		"there is no parts_val.csv to go with it": alone,
		"task_limits.json:1: unexpected end":      edited(tree, "limits", `\}$`, ""),
		`"chat" is not one of the tasks`:          edited(tree, "limits", "talk", "chat"),
		"[[290,25]] is not a list of":             edited(tree, "limits", "25,290", "290,25"),
		"neither frames nor seconds fit":          edited(tree, "limits", "25,290", "200,212"),
		"either could be meant":                   twice,
	} {
		dir := filepath.Join(t.TempDir(), "study")
		_, err := ImportUDIVA(t.Context(), broken.Write(t), dir, udiva.Options{})
		if _, errStat := os.Stat(dir); errStat == nil || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v\nwant %s, and no folder", err, want)
		}
	}
}

func TestAnswersReplaceTheZScores(t *testing.T) {
	tree := udivatree.New(t, 2, 1, 1)
	tree.Remove("unmasked")
	options := udiva.Options{Answers: udiva.Answers{Path: "answers.csv", Options: survey.Options{Data: spec.Data{Coding: "raw"}}}}
	study, notes := imported(t, edited(edited(tree, "answers", `\n1,`, "\n999,"), "answers", `\n3,`, "\n003,"), options)
	if study.Scale != "1-5" || len(study.Levels) != 3 || study.Participant("1").Labels != nil {
		t.Errorf("scale %s, levels %v, and for someone without answers %v", study.Scale, study.Levels, study.Participant("1").Labels)
	}
	for _, p := range study.Participants[1:] {
		if got := p.Labels[aggregation.Nuance]; fmt.Sprint(got) != fmt.Sprint(tree.People[p.ID].Answers) {
			t.Errorf("%s has the answers %v", p.ID, got)
		}
	}
	if !strings.Contains(notes, "not in the release are left out (1): 999") || !strings.Contains(notes, "only as partners (1): 1;") {
		t.Errorf("notes:\n%s", notes)
	}
	for want, broken := range map[string]*udivatree.Tree{
		"no column is named ID":          edited(tree, "answers", "^ID", "row"),
		"participant 1 has a second row": edited(tree, "answers", `\n2,`, "\n01,"),
		"none of its ids":                edited(tree, "answers", `\n(\d)`, "\nP$1"),
	} {
		src := broken.Write(t)
		options.Answers.Path = filepath.Join(src, "answers.csv")
		if _, err := ImportUDIVA(t.Context(), src, t.TempDir(), options); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v\nwant %s", err, want)
		}
	}
}

func TestAnswersUnderTheWrongIdsAreNoticed(t *testing.T) {
	tree := udivatree.New(t, 13, 1, 1)
	tree.Remove("/FC")
	options := udiva.Options{Answers: udiva.Answers{Path: "answers.csv"}}
	if study, notes := imported(t, tree, options); strings.Contains(notes, "should reproduce") || len(study.Samples) != 120 {
		t.Errorf("%d samples from metadata alone, and the notes\n%s", len(study.Samples), notes)
	}
	tree.Files["answers.csv"] = regexp.MustCompile(`\n\d+`).ReplaceAllFunc(tree.Files["answers.csv"], func(id []byte) []byte {
		n, _ := strconv.Atoi(string(id[1:]))
		return fmt.Append(nil, "\n", n%30+1)
	})
	if _, notes := imported(t, tree, options); !strings.Contains(notes, "should reproduce the release's z-scores") {
		t.Errorf("notes:\n%s", notes)
	}
}

func TestMaskedPartsGiveNoOfficialSplit(t *testing.T) {
	tree := udivatree.New(t, 1, 1, 1)
	tree.Remove("test_unmasked")
	study, notes := imported(t, tree, udiva.Options{})
	if study.Participant("5").Labels != nil || !strings.Contains(notes, "parts_test_unmasked.csv") || !strings.Contains(notes, "official.yaml needs") {
		t.Errorf("notes:\n%s", notes)
	}
}

func TestTheScriptMakesWhatTheNextImportFinds(t *testing.T) {
	tree := udivatree.New(t, 1, 1, 1)
	face := tree.Files["faces/003004/FC2_G.csv"]
	tree.Remove("003004/FC2_G.csv")
	src, dir, bin := filepath.Join(t.TempDir(), `it's $(a) "tree"`), t.TempDir(), t.TempDir()
	if err := os.Symlink(tree.Write(t), src); err != nil {
		t.Fatal(err)
	}
	first, err := ImportUDIVA(t.Context(), src, dir, udiva.Options{})
	if err != nil || !strings.Contains(strings.Join(first.Notes, ""), "003004/FC2_G.mp4' -out_dir") {
		t.Fatalf("%v, %v", first, err)
	}

	// OpenFace's part is to name its output after the video, in -out_dir.
	program := "#!/bin/sh\ntest -f \"$5\" && mkdir -p \"$7\" && cat >\"$7/$(basename \"$5\" .mp4).csv\"\n"
	if err := os.WriteFile(filepath.Join(bin, "FeatureExtraction"), []byte(program), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	script := exec.Command("sh", filepath.Join(dir, "openface.sh"))
	script.Stdin = bytes.NewReader(face)
	if out, err := script.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	second, err := ImportUDIVA(t.Context(), src, dir, udiva.Options{})
	if err != nil || strings.Contains(strings.Join(second.Notes, ""), "no OpenFace output") {
		t.Fatalf("%v, %v", second, err)
	}
	if _, study := load(t, filepath.Join(dir, Folds)); study.Sample("003004_FC2_G").OpenFace != filepath.Join(dir, "openface/003004/FC2_G.csv") {
		t.Errorf("%+v", study.Sample("003004_FC2_G"))
	}
}
