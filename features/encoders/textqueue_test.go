package encoders

import (
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
)

func TestATextHasTheSameBitsInAnyCompany(t *testing.T) {
	net := must(CPU.OpenText(standInXLMR(t)))
	defer net.Close()
	random := rand.New(rand.NewPCG(1, 2))
	var texts []*reading
	var alone []Tensor
	for range 30 {
		ids, _ := net.Tokens(strings.Repeat("a ", random.IntN(20)) + strings.Repeat("b ", random.IntN(20)))
		alone = append(alone, must(net.Encode(ids)))
		texts = append(texts, &reading{ids: ids, mean: make([]float32, net.words.Shape[1])})
	}
	if err := net.read(texts); err != nil {
		t.Fatal(err)
	}
	for i, text := range texts {
		if !slices.Equal(text.mean, alone[i].Data) {
			t.Errorf("text %d, of %d tokens, differs", i, len(text.ids))
		}
	}
}

func TestTextsThatWaitAreReadTogetherAndOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, gate := &textQueue{threads: make(chan struct{}, 1)}, make(chan struct{})
		var batches [][]int
		var callers sync.WaitGroup
		for _, length := range []int{1, 200, 200, 100, MaxTokens, 50} {
			callers.Go(func() {
				_ = q.read(&reading{ids: make([]int, length)}, func(texts []*reading) error {
					<-gate
					var lengths []int
					for _, text := range texts {
						lengths = append(lengths, len(text.ids))
					}
					batches = append(batches, lengths)
					return nil
				})
			})
			synctest.Wait()
		}
		close(gate)
		callers.Wait()
		if want := [][]int{{1}, {200, 100, 50}, {200}, {MaxTokens}}; !slices.EqualFunc(batches, want, slices.Equal) {
			t.Errorf("batches of %v, want %v", batches, want)
		}
	})
}
