package main

import (
	"fmt"
	"path/filepath"
)

// The multiply-adds of each network for one input. Convolutions count as if done directly, so Winograd's method can
// pass the peak.
const (
	detectorWork = 0.10e9
	markerWork   = 0.074e9
	sceneWork    = 1.81e9
	faceWork     = 13.96e9  // VGGFace's four frozen blocks
	tunedWork    = 0.4624e9 // each of its last three layers
	audioWork    = 0.863e9
	mflfWork     = 0.075e9
	mflfStepWork = 0.19e9 // with the gradients
)

// clipStudy writes a study of the real clips and an experiment on it, and returns the folder of the face models.
func clipStudy(b *bench, samples int, params string, options ...any) (weights string) {
	args := []any{filepath.Join(b.data, "data", "media"), ".", "--samples", samples, "--seed", b.seed}
	b.run(b.peer("clips_inputs.py", append(args, options...)...))
	b.write("experiment.yaml", fmt.Sprintf(`{name: clips, seed: %d, split: {given: true}, accept: [duplicate_inputs],
  data: {participants: participants.csv, samples: samples.csv, synthetic: true},
  models: [{kind: mflf, search: {},
    params: {%s, scene_weights: scene.pth, face_weights: face.pth, audio_weights: audio.pth}}]}`,
		b.seed, params))
	return filepath.Join(b.data, "weights")
}

func clipFeatures(clips int) func(*bench) race {
	return func(b *bench) race {
		weights := clipStudy(b, clips, "branches: [geo, scene, face, audio]", "--onnx")
		seen, heard := float64(clips), float64(clips-1) // the first is silent
		return race{
			ours:  b.ours("features", "experiment.yaml", "--weights", weights),
			peer:  b.peer("clips.py", "samples.csv", weights, "out", "--workers", 2),
			fresh: []string{"runs", "out"},
			flops: 2 * (seen*15*(detectorWork+sceneWork+faceWork) + heard*25*audioWork),
		}
	}
}

// mflfEpoch trains all five branches on four fifths of the samples. Both sides read traitfold's cache.
func mflfEpoch(samples int) func(*bench) race {
	return func(b *bench) race { return mflfTrial(b, samples, "epochs: 1, frozen_blocks: 5") }
}

// mflfTuning is mflfEpoch after the default fine-tuning: two epochs of VGGFace's last block on three faces of each
// training clip, and then all 15 faces of every clip through that block.
func mflfTuning(samples int) func(*bench) race {
	return func(b *bench) race {
		r := mflfTrial(b, samples, "epochs: 1", "--tune", "face.pth")
		const step, pass = 8 * tunedWork, 3 * tunedWork
		r.flops += 2 * float64(samples) * (0.8*2*3*step + 15*pass)
		return r
	}
}

func mflfTrial(b *bench, samples int, params string, peerOptions ...any) race {
	weights := clipStudy(b, samples, params)
	b.write("features.csv", b.run(b.ours("features", "experiment.yaml", "--weights", weights, "--format", "csv")))
	return race{
		ours:  b.ours("run", "experiment.yaml", "--device", "cpu"),
		peer:  b.peer("mflf.py", append([]any{".", "features.csv", "out"}, peerOptions...)...),
		fresh: []string{"runs/clips", "out"},
		flops: 2 * float64(samples) * (0.8*mflfStepWork + 0.3*mflfWork),
	}
}

// movement measures the face in every frame of some copies of the three real clips.
func movement(copies int) func(*bench) race {
	return func(b *bench) race {
		const frames, seconds = 735, 34 // of the three
		b.run(b.peer("movement_inputs.py", filepath.Join(b.data, "data", "media"), ".", "--copies", copies, "--seed", b.seed))
		b.write("experiment.yaml", `{accept: [duplicate_inputs], models: [{kind: ridge, inputs: [movement]}],
  data: {participants: participants.csv, samples: samples.csv, synthetic: true}}`)
		weights := filepath.Join(b.data, "weights")
		return race{
			ours:  b.ours("features", "experiment.yaml", "--weights", weights),
			peer:  b.peer("movement.py", "samples.csv", weights, "out", "--workers", 2),
			fresh: []string{"runs", "out"},
			flops: 2 * float64(copies) * (frames*markerWork + seconds*detectorWork),
		}
	}
}
