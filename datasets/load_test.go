package datasets

import (
	"slices"
	"testing"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/internal/testenv"
	"github.com/traitfold/traitfold/spec"
)

func TestRiverside(t *testing.T) {
	s, err := Load(&spec.Experiment{Path: testenv.File(t, "data/riverside") + "/experiment.yaml", Data: spec.Data{
		Participants: "participants.csv", Samples: "samples.csv", Features: "features.csv",
	}})
	if err != nil {
		t.Fatal(err)
	}
	if s.Key.Name != "bfi44" || s.Items[0] != "sBFI{n}" || s.Coding.Used != aggregation.Raw || s.Scale != "1-5" || s.Notes != nil ||
		len(s.Participants) != 205 || len(s.Samples) != 820 || len(s.Features.Columns) != 67 || s.Features.Columns[9] != "rbq10" ||
		!slices.Equal(s.Levels, []aggregation.Level{aggregation.Trait, aggregation.Nuance}) {
		t.Errorf("%s %s %v %s %v, %d people, %d samples, %v", s.Key.Name, s.Items, s.Coding, s.Scale, s.Notes, len(s.Participants), len(s.Samples), s.Levels)
	}
}

func TestDyads(t *testing.T) {
	s, err := Load(&spec.Experiment{Path: testenv.File(t, "data/dyads") + "/experiment.yaml", Data: spec.Data{
		Participants: "participants.csv", Samples: "samples.csv",
	}})
	if err != nil {
		t.Fatal(err)
	}
	if len(s.Participants) != 134 || len(s.Samples) != 290 || len(s.Levels) != 3 || s.Notes != nil {
		t.Errorf("%d people, %d samples, %v, %v", len(s.Participants), len(s.Samples), s.Levels, s.Notes)
	}
	for _, sample := range s.Samples {
		if other := s.Sample(sample.PartnerSample); other == nil || other.Participant != sample.Partner || other.Session != sample.Session {
			t.Fatalf("%s is paired with %+v", sample.ID, other)
		}
	}
}
