package predict

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/features"
	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/models"
	"github.com/traitfold/traitfold/spec"
)

// Format is the version of the model file's format.
const Format = 1

// IntendedUse is on every card.
const IntendedUse = "For research on methods, with recordings of people who have agreed to it. The scores are weak estimates " +
	"from one study, and are unfit for decisions about a person."

// Card describes a final model. It is the first entry of its file.
type Card struct {
	Format      int    `json:"format"`
	Traitfold   string `json:"traitfold"` // the release that fitted it
	IntendedUse string `json:"intended_use"`
	Study       Study  `json:"study"`
	Model       Model  `json:"model"`
	// Scores are those of the traits and their mean, in cross-validation. The final model itself has none.
	Scores  []Score  `json:"scores"`
	Caveats []string `json:"caveats,omitempty"` // the audit's checks that the study failed
	Targets []Target `json:"targets"`
	features.Outline
	Images map[string]string `json:"images,omitempty"` // the id of each image that a command runs in, by its name
	// Entries names the file's other entries. Their names have no checksum of their own.
	Entries []string `json:"entries"`
}

// Study is what a final model learned from.
type Study struct {
	Name      string    `json:"name"`
	Synthetic bool      `json:"synthetic"`
	People    int       `json:"people"`
	Samples   int       `json:"samples"`
	HeldOut   int       `json:"held_out,omitempty"` // of the people, those who were a command's validation part
	Tested    int       `json:"tested"`             // of the people, in cross-validation
	Folds     int       `json:"folds"`
	Task      string    `json:"task"`
	Unit      job.Unit  `json:"unit"`
	Scale     string    `json:"scale"`
	Spread    float64   `json:"spread"` // the SD of the people's traits, averaged over the traits
	Inventory Inventory `json:"inventory"`
}

// Model is a final model's kind and settings.
type Model struct {
	Name    string            `json:"name"`
	Kind    string            `json:"kind"`
	Version int               `json:"version"`
	Trained aggregation.Level `json:"trained"`
	Paired  bool              `json:"paired,omitempty"` // whether it reads a partner's recording too
	Params  spec.Params       `json:"params"`
	Seed    int64             `json:"seed"`
	Command []string          `json:"command,omitempty"`
	Image   string            `json:"image,omitempty"`
	Files   []string          `json:"files,omitempty"`
}

// Score is one metric of one target.
type Score struct {
	Target string  `json:"target"`
	Metric string  `json:"metric"`
	Value  float64 `json:"value"`
}

// Inventory is a scoring key, which has no wording of any item.
type Inventory struct {
	Name  string  `json:"name"`
	Title string  `json:"title"`
	Min   float64 `json:"min,omitempty"`
	Max   float64 `json:"max,omitempty"`
	Items []Item  `json:"items,omitempty"`
	// Traits and Facets stand for ready scores, which have no items.
	Traits []string `json:"traits,omitempty"`
	Facets bool     `json:"facets,omitempty"`
	// Parts are those facets where an inventory was stated. Otherwise they are the BFI-2's.
	Parts []aggregation.ReadyFacet `json:"parts,omitempty"`
}

// Item is one question's place in an inventory.
type Item struct {
	Trait    string `json:"trait"`
	Facet    string `json:"facet,omitempty"`
	Reversed bool   `json:"reversed,omitempty"`
}

func inventoryOf(key *aggregation.Key) Inventory {
	v := Inventory{Name: filepath.Base(key.Name), Title: key.Title, Min: key.Min, Max: key.Max}
	if key.Title == key.Name { // a key file's path
		v.Title = v.Name
	}
	item := func(item aggregation.Item) Item { return Item{item.Trait, item.Facet, item.Reversed} }
	v.Items = lists.Map(key.Items, item)
	if v.Items == nil {
		v.Traits, v.Facets = key.Targets(aggregation.Trait), key.Targets(aggregation.Facet) != nil
	}
	if key.Source != "" {
		v.Parts = key.ReadyFacets()
	}
	return v
}

// mostItems is far above the longest inventories.
const mostItems = 2000

func (v Inventory) key() (*aggregation.Key, error) {
	switch {
	case len(v.Items)+len(v.Traits)+len(v.Parts) > mostItems:
		return nil, fmt.Errorf("its inventory has over %d items", mostItems)
	case len(v.Parts) > 0:
		return aggregation.ReadyKey(v.Traits, v.Parts), nil
	case len(v.Traits) > 0:
		return aggregation.Ready(v.Traits, v.Facets), nil
	}
	return aggregation.NewKey(v.Name, v.Min, v.Max, lists.Map(v.Items, func(item Item) aggregation.Item {
		return aggregation.Item{Trait: item.Trait, Facet: item.Facet, Reversed: item.Reversed}
	}))
}

// admit checks a card from anyone's file, and returns its model's kind and its key.
func (c *Card) admit() (kind models.Kind, key *aggregation.Key, err error) {
	kind, known := models.Lookup(c.Model.Kind)
	if c.Model.Kind == spec.Command {
		kind, known = models.Command, true
	}
	if key, err = c.Study.Inventory.key(); err != nil {
		return kind, nil, err
	}
	same := func(a, b Target) bool {
		return a.Name == b.Name && a.Level == b.Level && (a.Margin == nil || *a.Margin >= 0)
	}
	switch {
	case !known:
		err = fmt.Errorf("this traitfold has no model of the kind %q; a later release may", c.Model.Kind)
	case c.Model.Version > kind.Version:
		err = fmt.Errorf("it needs version %d of the model %s, which a later release of traitfold has", c.Model.Version, kind.Name)
	case (c.Model.Kind == spec.Command) != (len(c.Model.Command) > 0):
		err = errors.New("its model's kind and command do not go together")
	case c.Study.Unit != job.PerParticipant && c.Study.Unit != job.PerSample:
		err = errors.New("its labels belong to neither participants nor samples")
	case !slices.Contains(key.Levels(), c.Model.Trained) || !slices.EqualFunc(c.Targets, Targets(key, c.Model.Trained), same):
		err = errors.New("its targets are not those of its inventory")
	default:
		err = errors.Join(c.Admit(kind.Reads), c.admitPrograms())
	}
	return kind, key, err
}
