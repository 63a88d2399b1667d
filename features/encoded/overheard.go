package encoded

import (
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/traitfold/traitfold/features/encoders"
	"github.com/traitfold/traitfold/features/npy"
)

// overheard keeps an encoders.Mean for each hearing of the transcriber's, until speech takes it. By default they run the
// same encoder, which gives both the same bits.
var overheard sync.Map

// encoderID tells speech encoders apart within one run.
type encoderID struct {
	device          encoders.Device
	weights, config string
}

// hearing is one sound through one encoder.
type hearing struct {
	encoder encoderID
	sound   xxh3.Uint128
}

func (e encoderID) hearing(sound []float32) hearing {
	return hearing{e, xxh3.Hash128(npy.Bytes(sound))}
}

func meanOf(frames encoders.Tensor) (mean encoders.Mean) {
	mean.Add(frames, 1)
	return mean
}
