package clips

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/device"
	"github.com/traitfold/traitfold/features"
	"github.com/traitfold/traitfold/features/audio"
	"github.com/traitfold/traitfold/features/clips/faces"
	"github.com/traitfold/traitfold/features/clips/frames"
	"github.com/traitfold/traitfold/features/encoders"
	"github.com/traitfold/traitfold/features/npy"
	"github.com/traitfold/traitfold/spec"
)

const (
	noSound = "no sound"
	noFace  = "no face in any frame"
)

// What each network subtracts from RGB values in [0, 255], and then divides them by.
var (
	imageNet = frames.Scale{Mean: [3]float32{0.485 * 255, 0.456 * 255, 0.406 * 255}, SD: [3]float32{0.229 * 255, 0.224 * 255, 0.225 * 255}}
	vggFace  = frames.Scale{Mean: [3]float32{129.1863, 104.7624, 93.5940}, SD: [3]float32{1, 1, 1}}
)

// masked is the output of a branch that a sample has nothing for.
func masked(branch string, seconds float64, why string) []features.Output {
	return []features.Output{{Modality: branch, Seconds: seconds, Notes: []string{why + ", so the " + branch + " branch is masked"}}}
}

func (x *extractor) extract(ctx context.Context, branch string, clip datasets.Sample) ([]features.Output, error) {
	if branch == Geo || branch == Scene || branch == Face {
		return x.see(ctx, branch, clip)
	}
	defer x.nets.takeCore()()
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case branch == Audio:
		return x.nets.listen(ctx, clip)
	case branch == VGGFace:
		upper, err := x.nets.face.Upper()
		return []features.Output{{Modality: VGGFace, Array: upper, Usable: 1}}, err
	case features.Cell(clip, spec.Transcript) == "": // an empty file
		return masked(Text, 0, "no transcript"), nil
	}
	return x.nets.read(features.Cell(clip, spec.Transcript))
}

// see makes a visual branch. It holds no core while it waits for another branch to decode the video.
func (x *extractor) see(ctx context.Context, branch string, clip datasets.Sample) ([]features.Output, error) {
	l, err := x.looks.Get(clip.ID, func() (*look, error) { return x.nets.look(ctx, clip) })
	switch {
	case err != nil:
		return nil, err
	case branch == Scene:
		scene, err := x.nets.encodeFrames(ctx, x.nets.scene.Encode, l.scenes, imageNet)
		return []features.Output{{Modality: Scene, Array: scene, Usable: 1, Seconds: l.seconds, Notes: l.notes}}, err
	case l.track.Share() == 0:
		return masked(branch, l.seconds, noFace), nil
	}
	out := features.Output{Modality: branch, Usable: l.track.Share(), Seconds: l.seconds}
	out.Notes = slices.Concat(l.notes, l.track.Notes())
	if branch == Geo {
		return geo(out, l), nil
	}
	if out.Usable < 1 {
		out.Notes = append(out.Notes, "no face in some frames, which the face branch masks")
	}
	out.Array, err = x.nets.encodeFrames(ctx, x.nets.face.Encode, l.faces, vggFace)
	return []features.Output{out}, err
}

// encodeFrames stacks a network's output for each image, with NaN for one that is nil. A clip's frames share all
// the cores, so that one clip alone keeps them busy.
func (n *networks) encodeFrames(
	ctx context.Context, encode func(npy.Array) (npy.Array, error), images []*image.RGBA, scale frames.Scale,
) (npy.Array, error) {
	each := make([]npy.Array, len(images))
	var group errgroup.Group
	for i, img := range images {
		if img == nil {
			continue
		}
		release := n.takeCore()
		group.Go(func() (err error) {
			defer release()
			if ctx.Err() != nil {
				return ctx.Err()
			}
			each[i], err = encode(npy.Array{Shape: []int{1, 3, imageSide, imageSide}, Data: scale.Planes(img)})
			return err
		})
	}
	var all npy.Array
	if err := group.Wait(); err != nil {
		return all, err
	}
	for i, one := range each {
		if all.Data == nil && one.Data != nil {
			all.Shape = append([]int{len(images)}, one.Shape[1:]...)
			all.Data = slices.Repeat([]float32{float32(math.NaN())}, len(images)*len(one.Data))
		}
		copy(all.Data[i*len(one.Data):], one.Data)
	}
	return all, nil
}

func geo(still features.Output, l *look) []features.Output {
	still.Array = npy.Array{Shape: []int{faces.StillSide, faces.StillSide, 3}}
	for pixel := range slices.Chunk(l.still.Pix, 4) {
		still.Array.Data = append(still.Array.Data, float32(pixel[0])/255, float32(pixel[1])/255, float32(pixel[2])/255)
	}
	landmarks := npy.Array{Shape: []int{len(l.landmarks), 2}}
	for _, p := range l.landmarks {
		landmarks.Data = append(landmarks.Data, float32(p.X), float32(p.Y))
	}
	return []features.Output{still, {Modality: Landmarks, Array: landmarks, Usable: 1, Seconds: l.seconds}}
}

func (n *networks) listen(ctx context.Context, clip datasets.Sample) ([]features.Output, error) {
	sound, err := features.OpenSound(ctx, clip, encoders.SampleRate)
	if errors.Is(err, audio.ErrNoAudio) {
		return masked(Audio, 0, noSound), nil
	} else if err != nil {
		return nil, err
	}
	defer sound.Close()
	var samples []float32
	for second := make([]float32, encoders.SampleRate); ; {
		read, err := sound.Read(second)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		samples = append(samples, second[:read]...)
	}
	if !slices.ContainsFunc(samples, func(x float32) bool { return x != 0 }) {
		return masked(Audio, sound.Seconds(), noSound), nil
	}
	out := features.Output{Modality: Audio, Usable: sound.Usable(), Seconds: sound.Seconds(), Notes: sound.Notes()}
	out.Array, err = n.audio.Encode(encoders.LogMel(samples))
	if errors.Is(err, device.ErrWrongNumbers) { // no fault of the recording
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", features.SoundOf(clip), err)
	}
	return []features.Output{out}, nil
}

func (n *networks) read(transcript string) ([]features.Output, error) {
	out := features.Output{Modality: Text, Usable: 1}
	ids, cut := n.text.Tokens(transcript)
	if cut {
		out.Notes = []string{fmt.Sprintf("only the first %d tokens of the transcript are read", encoders.MaxTokens)}
	}
	var err error
	out.Array, err = n.text.Encode(ids)
	return []features.Output{out}, err
}
