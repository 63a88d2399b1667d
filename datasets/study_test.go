package datasets

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/traitfold/traitfold/datasets/internal/gridtest"
	"github.com/traitfold/traitfold/datasets/survey"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/spec"
)

const readyPeople = `participant,age,gender,Openness,conscientiousness,extraversion_mean,agreeableness,Neuroticism
a,20,F,1,2,3,4,5
b,,f ,2,3,4,5,1
c,18-24,M,3,3,3,3,
d,40,NA,,,,,
`

func TestRawAndKeyedGiveTheSameBits(t *testing.T) {
	raw := Synthetic("bfi2", 60, 3).Blanked()
	shuffled := raw.Keyed(1).Mirrored()
	slices.Reverse(shuffled[1:])
	a, errA := files{"participants.csv": raw.String()}.load(t)
	b, errB := files{"participants.csv": shuffled.String()}.load(t)
	if errA != nil || errB != nil || b.Coding.Used != aggregation.Keyed || len(a.Samples) != 60 {
		t.Fatal(errA, errB)
	}
	for i, sample := range a.Samples {
		for _, level := range aggregation.Levels {
			same := slices.EqualFunc(sample.Labels[level], b.Samples[i].Labels[level], func(x, y float64) bool { return math.Float64bits(x) == math.Float64bits(y) })
			if !same || len(sample.Labels[level]) != len(a.Targets(level)) {
				t.Fatalf("%s, %s: %v and %v", sample.ID, level, sample.Labels[level], b.Samples[i].Labels[level])
			}
		}
	}
	Mentions(t, b.Notes, "already reversed", "missing: ")
}

func TestContradictedCodingLoadsForTheAudit(t *testing.T) {
	dir := files{"p.csv": Synthetic("bfi2", 30, 3).Keyed(1).String()}.save(t)
	exp := &spec.Experiment{Path: filepath.Join(dir, "e.yaml"), Data: spec.Data{Participants: "p.csv", Coding: "raw"}}
	_, err := Load(exp)
	Mentions(t, err, "set data.coding: keyed")
	if s, err := LoadWith(exp, Allow{AnyCoding: true}); err != nil || !s.Coding.Contradicted() || s.Coding.Alphas[0].Value > 0 {
		t.Fatal(s, err)
	}
}

func TestReadyScoresAndSamples(t *testing.T) {
	s, err := files{
		"participants.csv": readyPeople,
		"samples.csv": `Sample;Participant;Partner;Session;Task;Split;Audio;Parnter
2;b;a;S1;talk;Val;;
1;a;b;s1;Talk;train;.\a.wav;
3;a;d;s2;talk;;;
4;d;a;s2;talk;;;
5;c;NA;s3;lego;test;;
`,
		"features.csv": ",f10,sample,remark,f2,Extraversion,fold,unused\n0,1.5,5,ok,,3,1,\n1,2,1,,3,3,1,\n2,3,2,ok,4,3,1,\n3,4,3,ok,5,3,1,\n4,9,9,ok,9,3,1,\n",
		"a.wav":        "",
	}.load(t)
	if err != nil {
		t.Fatal(err)
	}
	var samples []string
	for _, x := range s.Samples {
		samples = append(samples, fmt.Sprintf("%s:%s:%s:%s", x.ID, x.PartnerSample, x.Split, filepath.Base(x.Audio)))
	}
	Mentions(t, samples, "[1:2:train:a.wav 2:1:validation:. 3:4::. 4:3::. 5::test:.]")
	Mentions(t, fmt.Sprint(s.Tasks, s.Levels, s.Scale, s.Targets(aggregation.Trait)[4]), "[lego talk] [trait]1-5negative_emotionality")
	Mentions(t, s.Participants, "{a 20 f map[trait:[1 2 3 4 5]] 2} {b NaN f map[trait:[2 3 4 5 1]] 3} {c NaN m map[trait:[3 3 3 3 NaN]] 4} {d 40  map[] 5}")
	Mentions(t, *s.Features, "{[f2 f10] [1 2 3 5] [[3 2] [4 3] [5 4] [NaN 1.5]]}")
	Mentions(t, s.Notes, "not read: Parnter", "like labels are not features: Extraversion", "text are not features: remark", "sample are not features: 1, fold",
		"does not list them: 9", `"18-24" on line 4`, "having no trait score: d")
}

func TestReadyFacets(t *testing.T) {
	q, err := survey.Read(filepath.Join(files{"a.csv": Synthetic("bfi2", 30, 4).String()}.save(t), "a.csv"), survey.Options{})
	if err != nil {
		t.Fatal(err)
	}
	table := func(from int, facetFactor float64) files {
		g := Grid{append([]string{"id"}, q.Scales()[from:]...)}
		for id, scores := range q.Scores() {
			for j := 5; j < 20; j++ {
				scores[j] *= facetFactor
			}
			g = append(g, strings.Fields(id+" "+strings.Trim(fmt.Sprint(scores[from:]), "[]")))
		}
		return files{"participants.csv": g.String()}
	}
	both, errBoth := table(0, 1).load(t)
	facets, errFacets := table(5, 1).load(t)
	sums, errSums := table(0, 4).load(t)
	if errBoth != nil || errFacets != nil || errSums != nil || len(both.Levels) != 2 || len(facets.Levels) != 2 || len(sums.Levels) != 1 {
		t.Fatal(errBoth, errFacets, errSums)
	}
	if a, b := both.Samples[3].Labels[aggregation.Trait][2], facets.Samples[3].Labels[aggregation.Trait][2]; !(math.Abs(a-b) < 1e-12) {
		t.Errorf("extraversion is %v, and %v from its facets", a, b)
	}
	Mentions(t, sums.Notes, "not the means of their facets")

	coded := table(0, 1)
	coded["participants.csv"] += "x,-9" + strings.Repeat(",3", 19) + "\n"
	_, err = coded.load(t)
	Mentions(t, err, "participants.csv:32: column openness: -9 is far outside", "set data.missing: [-9]")
}

func TestReadyScoresBesideOtherItems(t *testing.T) {
	f := files{"participants.csv": Grid{{"id", "openness"}, {"a", "2.5"}}.Beside(Numbered("bfi%d", 44)...).String()}
	_, err := f.load(t)
	Mentions(t, err, "set data.inventory: scores")
	s, err := f.load(t, func(e *spec.Experiment) { e.Data.Inventory = "scores" })
	if err != nil || s.Samples[0].Labels[aggregation.Trait][0] != 2.5 {
		t.Fatal(s, err)
	}
}

func TestPartnersFromSessions(t *testing.T) {
	for samples, want := range map[string]string{
		"sample,participant,session\nx,a,1\ny,b,1\n":           "b y",
		"sample,participant,session,partner\nx,a,1,\ny,b,1,\n": " ",
		"sample,participant,session\nx,a,1\ny,b,1\nz,c,1\n":    " ",
	} {
		s, err := files{"participants.csv": readyPeople, "samples.csv": samples}.load(t)
		if err != nil || s.Samples[0].Partner+" "+s.Samples[0].PartnerSample != want {
			t.Errorf("%q: %v, %v", samples, s, err)
		}
	}
}

func TestLabelsOfClips(t *testing.T) {
	s, err := files{"participants.csv": "participant\n-a\n", "samples.csv": "sample,participant,openness\n-a.1,-a,0.25\n-a.2,-a,0.75\n-a.3,-a,\n"}.load(t)
	if err != nil || s.Unit != job.PerSample || s.Scale != "0-1" || s.Samples[2].Labels != nil ||
		s.Samples[0].Labels[aggregation.Trait][0] != 0.25 || s.Participants[0].Labels[aggregation.Trait][0] != 0.5 {
		t.Fatal(s, err)
	}
}

func TestFeaturesForSomeParticipants(t *testing.T) {
	s, err := files{"participants.csv": readyPeople, "features.csv": "participant,f\na,1\nc,2\n"}.load(t)
	if err != nil || len(s.Samples) != 2 {
		t.Fatal(s, err)
	}
	Mentions(t, s.Notes, "left out, having no row here: b")
}

func TestEveryProblemAtOnce(t *testing.T) {
	people := Synthetic("bfi44", 5, 1)
	people[2][7], people[5][0] = "6", "001"
	_, err := files{
		"participants.csv": people.String(),
		"samples.csv":      "sample,participant,partner,audio\na,001,001,\nb,2,,\nb,003,,\nc,003,004,gone.wav\n",
		"features.csv":     "sample,f\na,1\nb,about 2\n",
	}.load(t, func(e *spec.Experiment) { e.Levels, e.Tasks, e.Split.Folds = []string{"facet"}, []string{"talk"}, 10 })
	Mentions(t, err,
		`participants.csv:3: column bfi7: 6 is outside the BFI-44's scale of 1 to 5; if 6 means "no answer", set data.missing: [6]`,
		"participants.csv:6: participant 001 is on line 2 and again on line 6",
		"samples.csv:2: 001 is their own partner",
		"samples.csv:3: column participant: 2 is not in participants.csv, which has 002",
		"samples.csv:4: sample b is on line 3 and again on line 4",
		"samples.csv:5: column audio: gone.wav does not exist",
		`features.csv:3: column f: "about 2" is not a finite number`,
		"cannot support level facet: the BFI-44 has no facets", `no labelled sample has the task "talk"`, "fewer people (3) than folds (10)")
}

func TestStudyRefusals(t *testing.T) {
	for want, f := range map[string]files{
		"samples.csv:3: sample y has no row in features.csv, which has Y": {"samples.csv": "sample,participant\nx,a\ny,b\n", "features.csv": "sample,f\nx,1\nY,2\n"},
		"features.csv:2: none of the samples, such as a-1":                {"features.csv": "sample,f\na-1,1\n"},
		"no column holds a feature":                                       {"features.csv": "sample,f\na,low\n"},
		`"1 234,5" is not a finite number`:                                {"features.csv": "sample;f;g\na;1 234,5;1\n"},
		"columns 2 and 3 are both named f":                                {"features.csv": "sample,f,f\na,1,2\n"},
		"trait columns here, and labels in participants.csv too":          {"samples.csv": "sample,participant,openness\nx,a,1\n"},
		"could be on line 3 or line 4":                                    {"samples.csv": "sample,participant,partner,audio\nx,a,b,samples.csv\ny,b,a,\nz,b,a,\n"},
		"no sample has a label":                                           {"samples.csv": "sample,participant\nx,d\n"},
		"no samples below the header":                                     {"samples.csv": "sample,participant\n"},
		`participants.csv:6: "Mean" looks like a row that sums up`:        {"participants.csv": readyPeople + "Mean,30,,2,3,3,4,3\n"},
		"whether Neurotisicm is a trait too":                              {"participants.csv": strings.Replace(readyPeople, "Neuroticism", "Neurotisicm", 1)},
		"or name the columns of ready scores":                             {"participants.csv": "participant,O,C\na,1,2\n"},
		"openness and Openness_z both hold openness":                      {"participants.csv": "participant,openness,Openness_z\na,1,2\n"},
		"no column named participant":                                     {"participants.csv": "name,openness\na,1\n", "samples.csv": "sample,participant\nx,1\n"},
	} {
		if f["participants.csv"] == "" {
			f["participants.csv"] = readyPeople
		}
		_, err := f.load(t)
		Mentions(t, err, want)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(readyPeople, "sample,participant,partner,session,start,end\nx,a,b,1,0,2\ny,b,a,1,,\n", "sample,f,g\nx,1,a\ny,,b\n")
	f.Add("id\na\n", "sample,participant,sociability,assertiveness,energy_level,openness\nx,a,1,2,3,4\n", "file;f\nx;1,5\n")
	f.Fuzz(func(t *testing.T, people, samples, features string) {
		s, err := files{"participants.csv": people, "samples.csv": samples, "features.csv": features}.load(t)
		if err != nil {
			return
		}
		rows := s.Features.Rows()
		for _, sample := range s.Samples {
			for _, level := range s.Levels {
				if sample.Labels != nil && (len(sample.Labels[level]) != len(s.Targets(level)) || len(rows[sample.ID]) == 0 || s.Participant(sample.Participant) == nil) {
					t.Fatalf("%+v has features %v", sample, rows[sample.ID])
				}
			}
		}
	})
}
