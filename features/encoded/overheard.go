package encoded

import (
	"sync"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/features"
	"github.com/traitfold/traitfold/features/encoders"
)

// overheard keeps speech's features.Output for each hearing of the transcriber's, until speech takes it. By default
// they run the same encoder, which gives both the same bits.
var overheard sync.Map

// encoderID tells speech encoders apart within one run.
type encoderID struct {
	device          encoders.Device
	weights, config string
}

// hearing is one sample's sound through one encoder.
type hearing struct {
	encoder          encoderID
	digest, settings string
}

func (e encoderID) hearing(src *features.Source, s datasets.Sample) (hearing, error) {
	digest, err := src.Cache.Digest(features.SoundOf(s))
	return hearing{e, digest, features.SoundSettings(s)}, err
}
