package datasets

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/traitfold/traitfold/datasets/internal/gridtest"

	"github.com/traitfold/traitfold/spec"
)

const frameTable = "frame, face_id, timestamp, success, pose_Rx, AU01_r\n1, 0, 0, 1, 0.1, 0.2\n"

// recorded makes a folder with a synthetic survey.csv of some ids, and files of some names. Both are split at "|".
func recorded(t *testing.T, ids, names string) string {
	t.Helper()
	survey := "participant,openness,conscientiousness,extraversion,agreeableness,neuroticism\n"
	for i, id := range strings.Split(ids, "|") {
		survey += fmt.Sprintf("%s,%d,2,3,4,5\n", id, 1+i%5)
	}
	dir := files{"survey.csv": survey}.save(t)
	for name := range strings.SplitSeq(names, "|") {
		put(t, dir, name, map[string]string{".csv": frameTable, ".txt": "the words of " + name}[extensionOf(name)])
	}
	return dir
}

func put(t *testing.T, dir, name, text string) {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
		t.Fatal(err)
	}
}

func loadPatterns(dir string, patterns spec.Patterns, allow Allow) (*Study, error) {
	data := spec.Data{Participants: "survey.csv", Recordings: patterns}
	return LoadWith(&spec.Experiment{Path: filepath.Join(dir, experimentFile), Data: data}, allow)
}

// layout prints each sample with its files.
func layout(dir string, study *Study) string {
	var samples []string
	for _, s := range study.Samples {
		paths := slices.DeleteFunc([]string{s.Video, s.Audio, s.OpenFace, s.TranscriptFile}, func(p string) bool { return p == "" })
		samples = append(samples, s.ID+"="+strings.ReplaceAll(strings.Join(paths, "+"), dir+"/", ""))
	}
	return strings.Join(samples, " ")
}

func TestPatternsMatchNamesAsTheyAreTyped(t *testing.T) {
	for _, c := range []struct{ ids, names, pattern, want, said string }{
		{"P01|P02|P03", "v/p1.MP4|v/P-02.mov|v/._P03.mp4|v/P03.mp4", "v/{participant}.mp4",
			"P01=v/p1.MP4 P02=v/P-02.mov P03=v/P03.mp4", "spells them (2): P-02 as P02, p1 as P01"},
		{"7|007", "7.mp4|007.mp4", "{participant}.mp4", "007=007.mp4 7=7.mp4", ""},
		{"1|2", "1_x.mp4|13.mp4", "{participant}*.mp4", "1=1_x.mp4", "no participant in survey.csv (1): 13.mp4"},
		{"1|2", "1.mp4|x21.mp4", "*{participant}.mp4", "1=1.mp4", "having no recording (1): 2"},
		{"a|b", "v/a.mp4|v/old/b.mp4", `v\{participant}.mp4`, "a=v/a.mp4", "do not fit (1): v/old/b.mp4"},
		{"a|b", "v/a.mp4|v/x/y/b.mp4", "./v/**/{participant}", "a=v/a.mp4 b=v/x/y/b.mp4", ""},
		{"a|b", "a.avi|a.mov|a.mp4", "{participant}.mp4", "a=a.mp4", "namesake with this extension (2): a.avi, a.mov"},
		{"a|b", "a/a-1.mp4|a/b-2.mp4", "{participant}/{participant}-{session}.mp4", "a-1=a/a-1.mp4", "do not fit (1)"},
		{"R_1|R_2", "R_1_Talk.mp4|R_2_talk.mp4", "{participant}_{task}.mp4", "R_1-Talk=R_1_Talk.mp4 R_2-Talk=R_2_talk.mp4", ""},
		{"Zo\u00eb", "Zoe\u0308.mp4", "{participant}.mp4", "Zo\u00eb=Zoe\u0308.mp4", ""},

		{"7|007", "07.mp4", "{participant}.mp4", "", "07.mp4 could be of participant 007, or of participant 7"},
		{"7", "7.mp4|007.mp4", "{participant}.mp4", "", "007.mp4 and 7.mp4 are both of participant 7"},
		{"a|a_1", "a_1_2.mp4", "{participant}_{session}.mp4", "", "participant a in session 1_2, or of participant a_1 in"},
		{"a", "a.mov|a.avi", "{participant}.mp4", "", "a.avi and a.mov are both"},
		{"a", "b.mp4", "{participant}.mp4", "", "such as b.mp4, must be named after the ids in survey.csv, such as a"},
		{"a", "v/a.mp4", "w/{participant}.mp4", "", "no participant's file fits w/{participant}.mp4"},
		{"a|a-1", "1-2/a.mp4|2/a-1.mp4", "{session}/{participant}.mp4", "", "two samples would be named a-1-2"},
	} {
		dir := recorded(t, c.ids, c.names)
		study, err := loadPatterns(dir, spec.Patterns{Video: c.pattern}, Allow{})
		switch {
		case c.want == "":
			Mentions(t, err, c.said)
		case err != nil:
			t.Errorf("%s: %v", c.names, err)
		case layout(dir, study) != c.want:
			t.Errorf("%s: got %s, want %s", c.pattern, layout(dir, study), c.want)
		default:
			Mentions(t, study.Notes, c.said)
		}
	}
}

func TestIdsAreAlikeOnlyButForCaseZerosAndMarks(t *testing.T) {
	for id, want := range map[string]string{
		"P-007": "p 7", "000": "0", "100": "100", "1001": "1001", "01_020": "1 20", "_Mary  Jane.": "mary jane", "a0b": "a 0 b", "--": "",
	} {
		if got := asTyped(id); got != want {
			t.Errorf("%q is %q, want %q", id, got, want)
		}
	}
}

func TestPatternsJoinASamplesFilesAndPairPartners(t *testing.T) {
	dir := recorded(t, "a|b|c|d|survey", "s1_a.mp4|s1_b.mp4|s2_c.mp4|s2_d.mp4|t/S01_a.txt")
	study, err := loadPatterns(dir, spec.Patterns{Video: "{session}_{participant}.mp4", Transcript: "t/{session}_{participant}.txt"}, Allow{})
	if err != nil {
		t.Fatal(err)
	}
	if s := study.Samples[0]; s.ID != "a-s1" || s.PartnerSample != "b-s1" || s.Transcript != "the words of t/S01_a.txt" {
		t.Errorf("%+v", s)
	}
	Mentions(t, study.Notes, "samples without such a file (3): b-s1, c-s2, d-s2", "taken as partners")

	// The labels' own table is nobody's recording.
	_, err = loadPatterns(dir, spec.Patterns{OpenFace: "{participant}.csv"}, Allow{})
	if !errors.Is(err, ErrNoFile) {
		t.Error(err)
	}
}

func TestSamplesOutliveTheirFiles(t *testing.T) {
	dir := recorded(t, "a|b|c|d", "v/a-1.mp4|v/b-1.mp4|v/c-1.mp4|v/d-1.mp4")
	patterns := spec.Patterns{Video: "v/{participant}-{session}.mp4"}
	before, err := loadPatterns(dir, patterns, Allow{})
	if err := errors.Join(err, os.RemoveAll(filepath.Join(dir, "v"))); err != nil {
		t.Fatal(err)
	}
	allow := Allow{Remembered: Remembered{"the list", before.Listed}}
	_, err = loadPatterns(dir, patterns, allow)
	Mentions(t, err, "v/a-1.mp4 is gone, and no run has read it; put it back, or take its line out of the list")

	allow.Gone = func(string, string) bool { return true }
	after, err := loadPatterns(dir, patterns, allow)
	if err != nil || layout(dir, after) != layout(dir, before) || !slices.Equal(after.Notes, before.Notes) {
		t.Fatal(after, err)
	}

	put(t, dir, "v/A-1.mov", "")
	put(t, dir, "v/b-2.mp4", "")
	after, err = loadPatterns(dir, patterns, allow)
	if err != nil || layout(dir, after) != "a-1=v/A-1.mov b-1=v/b-1.mp4 b-2=v/b-2.mp4 c-1=v/c-1.mp4 d-1=v/d-1.mp4" ||
		slices.Contains(after.Listed, "v/a-1.mp4") || len(after.Listed) != 5 {
		t.Fatal(after, err)
	}
	Mentions(t, after.Notes, "stay in the study while the list lists them (3)")
}

var noOffer = Offer{Defaults: func(*Study) []string { return nil }}

// forEach fills a format with each number from 1 to n.
func forEach(n int, formats ...string) string {
	var names []string
	for _, format := range formats {
		names = append(names, Numbered(format, n)...)
	}
	return strings.Join(names, "|")
}

func TestInitInfersThePattern(t *testing.T) {
	coded, plain := forEach(8, "P%02d"), forEach(8, "%d")
	for _, c := range []struct{ ids, names, want, said string }{
		{coded, forEach(8, "videos/P%02d.mp4") + "|videos/pilot.mp4|logo.mov", "videos/{participant}.mp4", "in no sample (1): logo.mov"},
		{coded, forEach(7, "p%d.MOV") + "|P08.mp4|P08.MOV", "{participant}.MOV", "namesake with this extension (1): P08.mp4"},
		{plain, forEach(8, "Interview %03d.mp4") + "|test 2.mp4", "Interview {participant}.mp4", "do not fit (1): test 2.mp4"},
		{plain, forEach(8, "%d-1.mp4", "%d-2.mp4"), "{participant}-{session}.mp4", "1-1.mp4 is of participant 1 in session 1"},
		{plain, forEach(8, "talk_%d.mp4", "lego_%d.mp4"), "{task}_{participant}.mp4", ""},
		{plain, forEach(8, "%d/IMG_0003.mp4"), "{participant}/IMG_0003.mp4", ""},
		{coded, forEach(8, "w1/P%02d_talk.mp4", "w1/P%02d_lego.mp4", "w2/P%02d_talk.mp4"), "w{session}/{participant}_{task}.mp4", ""},
		{coded, forEach(8, "P%02[1]d/P%02[1]d_2026-05-1%[1]d.mp4"), "{participant}/{participant}_*.mp4", ""},
		{coded, forEach(7, "v/a/b/P%02d.mp4") + "|v/P08 final.mp4", "v/**/{participant}*.mp4", ""},
		{coded, "s1_P01.mp4|s1_P02.mp4|s2_P03.mp4|s2_P04.mp4", "s{session}_{participant}.mp4", "taken as partners"},
		{coded, forEach(3, "P%02d.mp4") + "|P04.srt|of/P01_of_details.txt|of/P01.avi", "{participant}.mp4", "by-products, which are not read (2)"},

		{coded, forEach(3, "P%02d.mp4") + "|P02 retake.mp4|P02.wav|P04_P05.mp4",
			"P01=P01.mp4 P02#1=P02 retake.mp4 P02#2=P02.mp4+P02.wav P03=P03.mp4", "in no sample (1): P04_P05.mp4"},
		{plain, "1_2.mp4|3_4.mp4|5_6.mp4|7_8.mp4", "", "1_2.mp4 could be of participant 1, or of 2; say where the id stands"},
		{plain, forEach(8, "IMG_%04d.MOV"), "", "no recording, such as IMG_0001.MOV, is plainly named after an id"},
	} {
		dir := recorded(t, c.ids, c.names)
		draft, err := Init(dir, spec.Data{}, noOffer)
		if c.want == "" {
			Mentions(t, err, c.said)
			continue
		} else if err != nil {
			t.Errorf("%s: %v", c.names, err)
			continue
		}
		written, err := spec.Load(draft.Path)
		if err != nil {
			t.Fatal(err)
		}
		if got := cmp.Or(written.Data.Recordings.Video, layout(dir, draft.Study)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.names, got, c.want)
		}
		Mentions(t, draft.Notes, c.said)
	}
}

func TestInitFindsEveryKindOfRecording(t *testing.T) {
	dir := recorded(t, "ann|bob|eve", "ann.csv|bob.csv|eve.csv|Ann.txt|README.txt|sound/ann.wav|sound/bob.flac|v/eve.mkv")
	draft, err := Init(dir, spec.Data{}, noOffer)
	if err != nil {
		t.Fatal(err)
	}
	if got := layout(dir, draft.Study); got != "ann=sound/ann.wav+ann.csv+Ann.txt bob=sound/bob.flac+bob.csv eve=v/eve.mkv+eve.csv" {
		t.Error(got)
	}
	Mentions(t, draft.Notes, "README.txt")
	Mentions(t, draft.Study, "1 video, 2 sound files, 3 per-frame tables, 1 transcript")
}

// However the names are mixed, init gives a file to the person whom it was named for, or says that it is left out.
func TestInitGivesNoFileToAnother(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 4))
	pick := func(words ...string) string { return words[random.IntN(len(words))] }
	matched := 0
	for range 60 {
		prefix := pick("", "P", "sub-")
		folders, ends := []string{pick("", "v/"), pick("", "v/", "v/wave 2/")}, []string{pick("", "_1"), pick("", "_2", " (3)", "_talk")}
		owners := map[string]string{}
		var names []string
		for person := range 14 { // the survey has 12
			number := fmt.Sprintf(pick("%d", "%03d"), person+1)
			name := pick(folders...) + pick(prefix, strings.ToUpper(prefix)) + number + pick(ends...) + pick(".mp4", ".MOV")
			owners[name], names = fmt.Sprintf("%s%02d", prefix, person+1), append(names, name)
		}
		dir := recorded(t, forEach(12, prefix+"%02d"), strings.Join(names, "|"))
		draft, err := Init(dir, spec.Data{}, noOffer)
		if err != nil {
			t.Errorf("%q: %v", names, err)
			continue
		}
		for _, s := range draft.Study.Samples {
			name := strings.TrimPrefix(s.Video, dir+"/")
			if owners[name] != s.Participant {
				t.Errorf("%s is given to %s", name, s.Participant)
			}
			delete(owners, name)
			matched++
		}
		for name := range owners {
			Mentions(t, draft.Notes, name)
		}
	}
	if matched != 60*12 {
		t.Errorf("%d files of %d are matched", matched, 60*12)
	}
}

func TestOneTableOfTextsIsAStudy(t *testing.T) {
	for _, header := range []string{"participant,age,transcript", "id,age,TEXT", "sample,participant,transcript", "uid,age,essay"} {
		text := header + ",openness,conscientiousness,extraversion,agreeableness,neuroticism\n" +
			"1,21,\"Well, hello.\",1,2,3,4,5\n2,22,Good day,2,3,4,5,1\n3,23,,3,4,5,1,2\n"
		draft, err := Init(files{"essays.csv": text}.save(t), spec.Data{}, noOffer)
		if err != nil {
			t.Errorf("%s: %v", header, err)
		} else if s := draft.Study.Samples; len(s) != 3 || s[0].Transcript != "Well, hello." || s[2].Labels == nil {
			t.Errorf("%s: %+v", header, s)
		}
	}
}
