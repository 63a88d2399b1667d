package mflf

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	. "github.com/gomlx/gomlx/core/graph"

	"github.com/traitfold/traitfold/features/clips"
	"github.com/traitfold/traitfold/features/encoders"
	"github.com/traitfold/traitfold/features/npy"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/models/nn"
	"github.com/traitfold/traitfold/models/train"
	"github.com/traitfold/traitfold/spec"
)

// Tuning is the settings of the stage that fine-tunes VGGFace.
type Tuning struct {
	Epochs int
	Frames int // of each clip
	Rate   float64
}

func tuningOf(s job.Spec) Tuning {
	return Tuning{s.Params.Int("tune_epochs"), s.Params.Int("tune_frames"), s.Params.Float("tune_lr")}
}

// Tuned is VGGFace's blocks above the frozen ones, after fine-tuning.
type Tuned struct {
	Settings Tuning
	Shape    []int // of a clip's input, [frames, y, x, channel]
	Widths   []int // of each convolution's output
	Fitted   train.Fitted
}

// fineTune trains the upper blocks, under DAN+ and a linear layer, to predict a clip's labels from one face. It sees
// the training part alone, and its seed is the search's, so every trial would get the same result.
func fineTune(ctx context.Context, data *job.Data, files files, s job.Spec) (*Tuned, error) {
	t := &Tuned{Settings: tuningOf(s)}
	faces := &job.Data{Unit: job.PerSample, Train: job.Table{Columns: data.Targets()}}
	source := &frameSource{files: files, tuned: t}
	var pretrained string
	for i, sample := range data.Train.Samples {
		seen, err := source.frames(ctx, sample)
		if err != nil {
			return nil, err
		}
		n := min(t.Settings.Frames, len(seen))
		for k := range n { // evenly spread
			faces.Train.Samples = append(faces.Train.Samples, seen[(2*k+1)*len(seen)/(2*n)])
			faces.Train.Values = append(faces.Train.Values, data.Train.Values[i])
			pretrained = files[sample][clips.VGGFace]
		}
	}
	packed, err := npy.Read(pretrained)
	if err != nil {
		return nil, err
	}
	layers, err := encoders.UnpackUpper(packed.Data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", pretrained, err)
	}
	for _, layer := range layers {
		t.Widths = append(t.Widths, len(layer.Bias.Data))
	}
	trainer, err := train.New(s.Device, source, t.network(layers), len(data.Targets()))
	if err != nil {
		return nil, err
	}
	defer trainer.Close()
	stage := job.Spec{Seed: s.SearchSeed, Params: spec.Params{"epochs": t.Settings.Epochs, "lr": t.Settings.Rate, "batch": 16}}
	if t.Fitted, err = trainer.Fit(ctx, faces, stage, func(job.Epoch) error { return nil }); err != nil {
		return nil, err
	}
	if t.Fitted.Weights == nil {
		return nil, errors.New("the fine-tuning of VGGFace diverged; lower tune_lr")
	}
	return t, nil
}

// network maps faces, [batch, y, x, channel], through the upper blocks to DAN+. Its weights start from the
// pretrained layers, if there are any.
func (t *Tuned) network(pretrained []encoders.Convolution) train.Network {
	var lastOfBlock []bool
	for _, layers := range encoders.FaceBlocks {
		lastOfBlock = append(append(lastOfBlock, make([]bool, layers-1)...), true)
	}
	lastOfBlock = lastOfBlock[len(lastOfBlock)-len(t.Widths):]
	return func(s nn.Scope, inputs []*Node) *Node {
		s = s.Tuned()
		x, before := inputs[0], inputs[0]
		for i, width := range t.Widths {
			var from encoders.Convolution
			if pretrained != nil {
				from = pretrained[i]
			}
			before, x = x, convolution(s.In("conv%d", i+1), x, width, from)
			if lastOfBlock[i] {
				x = nn.Pool(x)
			}
		}
		return encoders.DANPlus(before, x)
	}
}

// convolution is one of VGGFace's, with its ReLU.
func convolution(s nn.Scope, x *Node, width int, from encoders.Convolution) *Node {
	kernel := s.Weight("weight", nn.Given(from.Kernel.Data), 3, 3, x.Shape().Dim(3), width)
	return nn.Convolution(s, x, kernel, s.Weight("bias", nn.Given(from.Bias.Data), width))
}

// frameSource streams single frames, each named by its number, a space and its sample.
type frameSource struct {
	files  files
	tuned  *Tuned
	latest string // the sample that clip is of
	clip   npy.Array
}

func (f *frameSource) load(sample string) (err error) {
	if f.latest == sample {
		return nil
	}
	if f.clip, err = npy.Read(f.files[sample][clips.Face]); err != nil {
		return err
	}
	if f.latest = sample; f.tuned.Shape == nil {
		f.tuned.Shape = f.clip.Shape
	}
	return (&Branch{Name: clips.Face, Shape: f.tuned.Shape}).check(sample, f.clip)
}

func (f *frameSource) frame(number int) []float32 {
	size := len(f.clip.Data) / f.clip.Shape[0]
	return f.clip.Data[number*size:][:size]
}

// frames names a sample's frames that show a face.
func (f *frameSource) frames(ctx context.Context, sample string) (names []string, err error) {
	if f.files[sample][clips.Face] == "" {
		return nil, nil
	}
	if err := errors.Join(ctx.Err(), f.load(sample)); err != nil {
		return nil, err
	}
	for number := range f.clip.Shape[0] {
		if !absent(f.frame(number)) {
			names = append(names, fmt.Sprint(number, " ", sample))
		}
	}
	return names, nil
}

func splitFrame(name string) (number int, sample string) {
	digits, sample, _ := strings.Cut(name, " ")
	number, _ = strconv.Atoi(digits)
	return number, sample
}

func (f *frameSource) Shapes() [][]int { return [][]int{slices.Clone(f.tuned.Shape[1:])} }

func (f *frameSource) Read(name string, inputs [][]float32) error {
	number, sample := splitFrame(name)
	if err := f.load(sample); err != nil {
		return err
	}
	copy(inputs[0], f.frame(number))
	return nil
}
