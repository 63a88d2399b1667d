package features

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/features/ffmpeg"
	"github.com/traitfold/traitfold/features/weights"
	"github.com/traitfold/traitfold/internal/lists"
)

// Downloads lists the pretrained models that a run would download for the backlogs of some inputs.
func Downloads(inputs []*Input) (absent []weights.Model) {
	for _, in := range inputs {
		for _, m := range in.models(lists.Map(in.pending(), func(e *entry) Piece { return *e.Piece })) {
			hasAddress := m.Repo != "" || m.Files[0].URL != ""
			listed := slices.ContainsFunc(absent, func(other weights.Model) bool { return other.Name == m.Name })
			if hasAddress && !listed && slices.Contains(in.source.Weights.Locate(m), "") {
				absent = append(absent, m)
			}
		}
	}
	return absent
}

// CheckDecoder refuses a backlog that cannot be decoded on this machine, for want of ffmpeg.
func (in *Input) CheckDecoder(ctx context.Context) error {
	_, errDecoder := exec.LookPath("ffmpeg")
	_, errProbe := exec.LookPath("ffprobe")
	if errDecoder == nil && errProbe == nil || in.Spec.Command != nil {
		return nil
	}
	media := map[string]bool{}
	for _, s := range in.source.Samples {
		media[s.Audio], media[s.Video] = true, true
	}
	for _, e := range in.pending() {
		rate := 0
		if e.Weights != nil {
			rate = waveformRate // as networks hear it
		}
		for _, path := range e.Sources {
			if !media[path] {
				continue
			}
			sound, err := OpenSound(ctx, datasets.Sample{Audio: path}, rate)
			if errors.Is(err, ffmpeg.ErrNotInstalled) {
				return fmt.Errorf("input %s: %w", in.Spec.Name, err)
			} else if err == nil { // any other fault is for the extraction to report
				sound.Close()
			}
		}
	}
	return nil
}
