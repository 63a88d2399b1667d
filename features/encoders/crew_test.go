package encoders

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/traitfold/traitfold/features/weights"
)

func standInDecoder(t *testing.T) *decoder {
	const width, layer = 20, "decoder.layers.0."
	s := newStandIn()
	s.layer("decoder.embed_tokens", 40, width)
	s.layer("decoder.embed_positions", 30, width)
	for _, attention := range []string{"self_attn", "encoder_attn"} {
		for _, name := range []string{"q", "k", "v", "out"} {
			s.layer(layer+attention+"."+name+"_proj", width, width)
		}
		s.norm(layer+attention+"_layer_norm", width)
	}
	s.layer(layer+"fc1", width, width)
	s.layer(layer+"fc2", width, width)
	s.norm(layer+"final_layer_norm", width)
	s.norm("decoder.layer_norm", width)
	a := weights.Architecture{Width: width, DecoderLayers: 1, DecoderHeads: 2, Frames: 7, Tokens: 30, Epsilon: 1e-5}
	return must(openDecoder(s.save(t), a))
}

func TestAWindowsScoresDependOnNeitherItsCompanionsNorTheThreads(t *testing.T) {
	const windows = 12
	d, s := standInDecoder(t), newStandIn()
	defer d.net.close()
	var sounds [windows]Tensor
	for i := range sounds {
		sounds[i] = s.noise(0, 1, d.Frames, d.Width)
	}
	decode := func(ctx context.Context, c *crew, i int, encoding func()) (all []float32, err error) {
		follow := func(read int, scores []float32) (int, bool) {
			all = append(all, scores...)
			return likeliest(scores), read < 8+2*i
		}
		err = c.decode(ctx, i, follow, func() (Tensor, error) {
			encoding()
			return sounds[i], nil
		})
		return all, err
	}
	var alone [windows][]float32
	one := startCrew(d, 1)
	defer one.stop()
	for i := range alone {
		alone[i] = must(decode(t.Context(), one, i, func() {}))
	}
	for _, threads := range []int{1, 3} {
		c := startCrew(d, threads)
		var callers, asking sync.WaitGroup
		asking.Add(windows)
		for i := range windows {
			callers.Go(func() {
				asking.Done()
				got, err := decode(t.Context(), c, i, asking.Wait)
				if err != nil || len(got) != 40*(8+2*i) || !slices.Equal(got, alone[i]) {
					t.Errorf("%d threads give window %d other scores; %v", threads, i, err)
				}
			})
		}
		callers.Wait()
		c.stop()
	}

	ctx, cancel := context.WithCancel(t.Context())
	if got, err := decode(ctx, one, 0, cancel); !errors.Is(err, context.Canceled) || len(got) > 40 {
		t.Errorf("after it was cancelled, a window got %d scores and %v", len(got), err)
	}
}

func TestWeightsThatLackATensorFailEveryCall(t *testing.T) {
	_, config, tokenizer := standInXLMR(t)
	s := newStandIn()
	for _, table := range []string{"word", "position", "token_type"} {
		s.layer("embeddings."+table+"_embeddings", 40, 18)
	}
	path := s.save(t)
	net := must(CPU.OpenText(path, config, tokenizer))
	defer net.Close()
	want := path + ": there is no tensor embeddings.LayerNorm.weight, " +
		"so these are the weights of another kind of network"
	for range 2 {
		if _, err := net.Encode([]int{0, 2}); fmt.Sprint(err) != want {
			t.Errorf("got %v", err)
		}
	}
}
