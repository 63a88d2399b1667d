package datasets

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/traitfold/traitfold/aggregation"
	. "github.com/traitfold/traitfold/datasets/internal/gridtest"
	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/spec"
)

// scoresTable gives twenty people an id, and a synthetic score from 1 to 5 in each column.
func scoresTable(columns string) string {
	g, random := Grid{strings.Fields("id " + columns)}, rand.New(rand.NewPCG(1, 2))
	for _, id := range Numbered("p%02d", 20) {
		row := []string{id}
		for _, column := range g[0][1:] {
			x := 1 + float64(random.IntN(17))/4
			if column == "income" || column == "intellect_" {
				x *= 1000
			}
			row = append(row, fmt.Sprint(x))
		}
		g = append(g, row)
	}
	return g.String()
}

func TestWhichReadyScoresAreRead(t *testing.T) {
	const four, cea = "openness conscientiousness extraversion agreeableness ", " conscientiousness extraversion agreeableness "
	const ocea, doubt = "openness conscientiousness extraversion agreeableness", "it is not plain whether "
	type names = map[string]string
	for _, c := range []struct {
		columns string
		data    spec.Data
		want    string // the traits, or part of the refusal
	}{
		{"intellect" + cea + "stability", spec.Data{}, "[" + ocea + " emotional_stability]"},
		{"O C E A N", spec.Data{}, "[" + ocea + " negative_emotionality]"},
		{"Open Consc Extr Agree ES", spec.Data{}, "[" + ocea + " emotional_stability]"},
		{"open.x conscientious.x extrovert.x agreeable.x neurotic.x", spec.Data{}, "[" + ocea + " negative_emotionality]"},
		{"IPIP6_Openness IPIP6_Conscientiousness IPIP6_Extraversion IPIP6_Agreeableness IPIP6_Neuroticism", spec.Data{}, "[" + ocea + " negative_emotionality]"},
		{four + "emotionality Honesty-Humility", spec.Data{}, "[" + ocea + " emotionality honesty_humility]"},
		{four + "emotionality honesty_humility", spec.Data{Inventory: "hexaco60"}, "[" + ocea + " emotionality honesty_humility]"},
		{four + "neuroticism intellect emotionality", spec.Data{Inventory: "ipip-neo-120"}, "[" + ocea + " negative_emotionality]"},
		{four + "neuroticism wellbeing", spec.Data{}, "[" + ocea + " negative_emotionality]"},
		{"extraversion agreeableness grades", spec.Data{}, "[extraversion agreeableness]"},
		{four + "neuroticism intellect_", spec.Data{}, "[" + ocea + " negative_emotionality]"},
		{"intellect_" + cea, spec.Data{}, doubt + "intellect_ is"},
		{"extraversion agreeableness income", spec.Data{}, "[extraversion agreeableness]"},

		{four + "emotionality", spec.Data{}, doubt + "emotionality is a trait too"},
		{four + "neuroticism honesty_humility", spec.Data{}, doubt + "honesty_humility is"},
		{four + "neuroticism HH", spec.Data{}, doubt + "HH is"},
		{four + "neuroticism intellect", spec.Data{}, doubt + "intellect is"},
		{four + "adjustment", spec.Data{}, doubt + "adjustment is"},
		{four + "emotionality fairplay", spec.Data{Inventory: "hexaco60"}, doubt + "fairplay is"},
		{"openness tipi_O tipi_C tipi_E tipi_A tipi_N", spec.Data{}, "set data.columns: {openness: tipi_O, conscientiousness: tipi_C"},
		{"H E X A C O", spec.Data{}, "set data.columns: {openness: COLUMN}"},
		{"A B C D E F G H I J K L M N O", spec.Data{}, "set data.columns: {openness: COLUMN}"},
		{"O_t1 C_t1 E_t1 A_t1 N_t1 O_t2 C_t2 E_t2 A_t2 N_t2", spec.Data{}, "several sets of columns are named like traits"},

		{four + "adjustment", spec.Data{Traits: []string{"Openness", "extraversion"}}, "[openness extraversion]"},
		{four + "neuroticism intellect", spec.Data{Traits: []string{"openness"}}, "[openness]"},
		{four + "neuroticism honesty_humility", spec.Data{Traits: strings.Fields(four + "neuroticism honesty_humility")}, "negative_emotionality honesty_humility]"},
		{four + "emotionality", spec.Data{Columns: names{"neuroticism": "emotionality"}}, "[" + ocea + " negative_emotionality]"},
		{four + "adjustment", spec.Data{Columns: names{"emotional_stability": "adjustment"}}, "[" + ocea + " emotional_stability]"},
		{"openness tipi_O tipi_C tipi_E tipi_A tipi_N", spec.Data{Columns: names{"openness": "tipi_O"}}, "[" + ocea + " negative_emotionality]"},
		{four, spec.Data{Agree: spec.Low}, "data.agree turns item answers"},
		{"total", spec.Data{Traits: []string{"grit"}, Columns: names{"grit": "total"}}, "[grit]"},
		{"openness", spec.Data{Traits: []string{"openness", "grit"}}, "data.traits lists grit, and no column is named so"},
		{"openness", spec.Data{Columns: names{"particpant": "id"}}, "particpant is not one of participant, age"},
		{"openness", spec.Data{Columns: names{"extraversion": "Ex"}}, `no column named "Ex" for extraversion`},
	} {
		study, err := files{"participants.csv": scoresTable(c.columns)}.load(t, func(e *spec.Experiment) {
			c.data.Participants = e.Data.Participants
			e.Data = c.data
		})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(study.Targets(aggregation.Trait))
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s, %v %v: got %s", c.columns, c.data.Traits, c.data.Columns, got)
		}
	}
}

func TestRenamedScoresAreNoFeatures(t *testing.T) {
	table := scoresTable("O C E A N loudness")
	study, err := files{"participants.csv": table, "features.csv": table}.load(t)
	if err != nil || !slices.Equal(study.Features.Columns, []string{"loudness"}) {
		t.Fatal(study, err)
	}
}

func TestRowsAreNotNumberedBesideAnID(t *testing.T) {
	g := Synthetic("bfi44", 40, 1)
	g[0][0] = "uid"
	for i := range g {
		g[i] = append(g[i], map[bool]string{true: "pre", false: "post"}[i <= 25])
		if i > 25 {
			g[i][0] = g[i-25][0]
		}
	}
	g[0][45] = "wave"
	f := files{"participants.csv": g.String()}
	stated := func(id string, keep map[string]spec.Words) func(*spec.Experiment) {
		return func(e *spec.Experiment) { e.Data.Columns, e.Data.Keep = map[string]string{"participant": id}, keep }
	}
	_, err := f.load(t)
	Mentions(t, err, "the ids could be in these: uid", "set data.columns: {participant: uid}")
	_, err = f.load(t, stated("uid", nil))
	Mentions(t, err, "participant 001 is on line 2 and again on line 27", "data.keep")
	if study, err := f.load(t, stated("", nil)); err != nil || len(study.Participants) != 40 {
		t.Error(err)
	}
	f["samples.csv"] = "sample,uid,partner\na,001,020\nb,020,001\nc,002,\n"
	f["features.csv"] = "sample,f\na,1\nb,2\nc,3\n"
	study, err := f.load(t, stated("uid", map[string]spec.Words{"wave": {"post"}}))
	if err != nil || len(study.Participants) != 15 || len(study.Samples) != 2 || study.Samples[0].Partner != "" {
		t.Fatal(study, err)
	}
	Mentions(t, study.Notes, "data.keep keeps 15 of 40 rows", "leaves out their participants: b")
}

func TestItemsNamedAfterTraitsAreNoScores(t *testing.T) {
	names := strings.Fields("extraversion agreeableness conscientiousness neuroticism openness")
	for _, suffix := range []string{"_r", "2", ".1", ""} {
		g := Synthetic("bfi10", 60, 1).Named(slices.Concat(names, lists.Map(names, func(name string) string { return name + suffix })))
		dir := files{"participants.csv": g.String()}
		_, err := dir.load(t)
		Mentions(t, err, "if they are items, state data.inventory")
		draft, err := Init(dir.save(t), spec.Data{Inventory: "bfi10"}, noOffer)
		if err != nil {
			t.Fatal(err)
		}
		written, _ := spec.Load(draft.Path)
		if study, err := Load(written); err != nil || study.Key.Name != "bfi10" {
			t.Errorf("%q: %v", suffix, err)
		}
	}
}

func TestASurveyToolsIDIsNotThePersons(t *testing.T) {
	g := Synthetic("bfi44", 40, 1).Beside("id")
	g[0][1] = "PROLIFIC_PID"
	features := "participant_id,f\n"
	for i := 1; i <= 40; i++ {
		g[i][0], g[i][1] = strconv.Itoa(i), strconv.Itoa(41-i)
		features += fmt.Sprintf("%d,0.5\n", i)
	}
	_, err := Init(files{"survey.csv": g.String(), "features.csv": features}.save(t), spec.Data{}, noOffer)
	Mentions(t, err, "the columns id and PROLIFIC_PID could each hold the ids of features.csv")
	g[2][1] = g[1][1]
	draft, _ := Init(files{"survey.csv": g.String()}.save(t), spec.Data{}, noOffer)
	written, _ := spec.Load(draft.Path)
	_, err = Load(written)
	Mentions(t, err, "id may tell rows apart and not people, as column PROLIFIC_PID has repeats")
}

func TestSpellingsOfAGender(t *testing.T) {
	people := "id,openness,sex\n"
	for i, gender := range []string{"female", "Female", "female.", "F", "woman", "male", "male", "M", "non-binary", "non binary", "femal"} {
		people += fmt.Sprintf("p%02d,3,%s\n", i, gender)
	}
	study, err := files{"participants.csv": people}.load(t)
	if err != nil {
		t.Fatal(err)
	}
	Mentions(t, study.Notes, "genders: female (5), male (3), non-binary (2), femal (1)")
}
