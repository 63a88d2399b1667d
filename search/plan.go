// Package search tunes one model for one task, level and fold. A search lives in a folder that holds all it needs,
// so that the same loop runs here, in a container or on a cluster:
//
//	search.json        the Plan
//	data/              the job's tensors, and its CSV files if another process is to read them
//	started            a line for each trial that has begun
//	attempt-*/         a trial while it runs
//	out-003/           what its model wrote, while trial 3 is or may become the best
//	record-003         appears once trial 3 has finished
package search

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/spec"
)

// The fixed names in a search folder.
const (
	PlanFile = "search.json"
	DataDir  = "data"
)

// Place is where a search stands in its experiment.
type Place struct {
	Model, Task, Level string
	Fold               int
}

func (p Place) String() string {
	return fmt.Sprintf("%s%s, %s level, fold %d", p.Model, datasets.InTask(", ", p.Task), p.Level, p.Fold)
}

// Plan says what a search is to do.
type Plan struct {
	Model   spec.Model `json:"model"` // with every default filled in
	Task    string     `json:"task"`
	Level   string     `json:"level"`
	Fold    int        `json:"fold"`
	Unit    job.Unit   `json:"unit"`
	Seed    int64      `json:"seed"`
	Trials  int        `json:"trials"`
	Device  string     `json:"device"`
	ImageID string     `json:"image_id,omitempty"` // of Model.Image
	Home    string     `json:"home"`               // the experiment file's folder, absolute
	Earlier []Trial    `json:"earlier,omitempty"`  // the trials that are already stored

	// Blocks are the job's, which its files do not hold.
	Blocks []job.Block `json:"blocks,omitempty"`
	// Again is the number of one of Earlier that is to be trained once more, as its weights were damaged or lost.
	Again int `json:"again,omitempty"`
	// Recordings are the files outside the folder that the job names, for a container to be shown.
	Recordings []string `json:"recordings,omitempty"`
}

// Write writes search.json into dir.
func (p Plan) Write(dir string) error { return job.WriteJSON(filepath.Join(dir, PlanFile), p) }

// ReadPlan reads the plan of the search in dir.
func ReadPlan(dir string) (Plan, error) {
	var p Plan
	err := job.ReadJSON(filepath.Join(dir, PlanFile), &p)
	return p, err
}

// ReadData reads the data of the plan's search from its folder.
func (p Plan) ReadData(dir string) (*job.Data, error) {
	data, err := job.ReadData(filepath.Join(dir, DataDir), p.Unit)
	if err != nil {
		return nil, err
	}
	data.Blocks = p.Blocks
	return data, nil
}

// Random returns the random source for one use of an experiment's seed.
func Random(seed int64, use ...any) *rand.Rand {
	return rand.New(rand.NewPCG(uint64(seed), uint64(Seed(use...))))
}

// Seed derives a seed from what identifies its use. It is below 2³¹, so that every library takes it.
func Seed(parts ...any) int64 {
	text, _ := json.Marshal(parts) // numbers and strings
	sum := sha256.Sum256(text)
	return int64(binary.BigEndian.Uint32(sum[:]) >> 1)
}
