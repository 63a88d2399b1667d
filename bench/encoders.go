package main

import (
	"crypto/sha256"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// layers is the size of a transformer whose feed-forward blocks are four times its width.
type layers struct{ count, width float64 }

var miniLM, whisperBase, dinoSmall = layers{12, 384}, layers{6, 512}, layers{12, 384}

// flops counts the operations of the products, where only some rows of the last layer are read.
func (l layers) flops(tokens, read float64) float64 {
	keysAndValues := 2 * l.width * l.width
	rest := 10*l.width*l.width + 2*tokens*l.width
	return 2 * (l.count*tokens*keysAndValues + ((l.count-1)*tokens+read)*rest)
}

func textFLOPs(tokens float64) float64 { return miniLM.flops(tokens, tokens) }

// whisperFLOPs counts a whole window, since Whisper's numbers depend on the silence that fills it.
func whisperFLOPs(framesRead float64) float64 {
	const convolutions = 3000*3*80*512 + 1500*3*512*512
	return 2*convolutions + whisperBase.flops(1500, framesRead)
}

func speechFLOPs(seconds float64) float64 { return whisperFLOPs(math.Ceil(50 * seconds)) }

// tokensASecond is about what the two speakers say.
const tokensASecond = 2.1

func transcriptFLOPs(seconds float64) float64 {
	const step = 6*(14*512*512+2*1500*512) + 51865*512
	return whisperFLOPs(1500) + 2*step*(4+tokensASecond*seconds)
}

func framesFLOPs(float64) float64 {
	const patches = 256 * 3 * 14 * 14 * 384
	return 15 * (2*(detectorWork+patches) + dinoSmall.flops(257, 1))
}

// videoFLOPs counts Whisper's encoder once, for both speech and the transcript.
func videoFLOPs(seconds float64) float64 {
	const framesASecond = 25 // about
	moves := 2 * seconds * (framesASecond*markerWork + detectorWork)
	return transcriptFLOPs(seconds) + textFLOPs(tokensASecond*seconds) + framesFLOPs(seconds) + moves
}

// exported returns the folder of the peers' ONNX models. They take a minute to make, so the user's cache keeps them.
func exported(b *bench) string {
	script := sha256.Sum256(must(os.ReadFile(filepath.Join(b.peers, "encoders_models.py"))))
	dir := filepath.Join(must(os.UserCacheDir()), "traitfold", "bench", fmt.Sprintf("%x", script[:6]))
	if _, err := os.Stat(filepath.Join(dir, "step.onnx")); err != nil {
		b.run(b.peer("encoders_models.py", dir, "text", "frames", "speech", "sound", "step"))
	}
	return dir
}

// drawStudy writes a study with one column of recordings, and adds up the work for each sample's length.
func drawStudy(b *bench, column string, samples int, flops func(length float64) float64) (total float64) {
	data := filepath.Join(b.data, "data")
	lengths := b.run(b.peer("encoders_inputs.py", column, data, exported(b), "--samples", samples, "--seed", b.seed))
	for length := range strings.FieldsSeq(lengths) {
		total += flops(must(strconv.ParseFloat(length, 64)))
	}
	return total
}

// encoded makes one input with its default model, and writes out its numbers or words.
func encoded(input string, samples int) func(*bench) race {
	return func(b *bench) race {
		work := map[string]struct {
			column string
			flops  func(float64) float64
		}{
			"text": {"transcript", textFLOPs}, "speech": {"audio", speechFLOPs},
			"frames": {"video", framesFLOPs}, "transcript": {"audio", transcriptFLOPs},
		}[input]
		b.write("experiment.yaml", fmt.Sprintf(`{models: [{kind: ridge, inputs: [%s]}],
  data: {participants: participants.csv, samples: samples.csv, synthetic: true}}`, input))
		weights := filepath.Join(b.data, "weights")
		return race{
			ours:  b.ours("features", "experiment.yaml", "--show", input, "--format", "csv", "--weights", weights),
			peer:  b.peer("encoders.py", input, "samples.csv", exported(b), weights, "peer.csv"),
			fresh: []string{"runs"},
			flops: drawStudy(b, work.column, samples, work.flops),
		}
	}
}

// folder goes from videos and a table of labels to the results, by the README's two commands.
func folder(videos int) func(*bench) race {
	return func(b *bench) race {
		weights := filepath.Join(b.data, "weights")
		return race{
			ours:  []string{"sh", "-c", `"$0" init . && "$0" run . --weights "$1"`, b.traitfold, weights},
			peer:  b.peer("folder.py", ".", exported(b), weights),
			fresh: []string{"runs", "experiment.yaml", "samples.csv"},
			flops: drawStudy(b, "video", videos, videoFLOPs),
		}
	}
}
