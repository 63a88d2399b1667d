// Command regret compares traitfold's search with Optuna's samplers on the same synthetic loss surfaces.
// Regret is the best loss found less the least possible. The default seeds are not among those on which the search's
// priors were chosen. Optuna is given each diverged trial as the worst loss so far.
//
//	go run ./bench/regret -python /path/to/python
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"os/exec"
	"slices"
	"strconv"

	"github.com/traitfold/traitfold/internal/surface"
	"github.com/traitfold/traitfold/metrics"
)

func main() {
	python := flag.String("python", "python3", "a Python with Optuna, SciPy and PyTorch")
	first := flag.Uint64("first", 1_000_000, "the seed of the first surface")
	count := flag.Uint64("surfaces", 100, "how many surfaces")
	flag.Parse()

	fmt.Printf("regret after %d trials on %d synthetic surfaces\n%-16s%10s%10s%10s\n", surface.Trials, *count, "", "mean", "median", "worst")
	var ours []float64
	for seed := *first; seed < *first+*count; seed++ {
		ours = append(ours, surface.New(seed).Regret(seed))
	}
	show("traitfold", ours)
	for _, sampler := range []string{"default", "gp"} {
		regrets, err := optuna(*python, sampler, *first, *count)
		if err != nil {
			log.Fatal(err)
		}
		show("optuna "+sampler, regrets)
	}
}

func show(name string, regrets []float64) {
	slices.Sort(regrets)
	mean, _, n := metrics.MeanSD(regrets)
	fmt.Printf("%-16s%10.2e%10.2e%10.2e\n", name, mean, (regrets[(n-1)/2]+regrets[n/2])/2, regrets[n-1])
}

// optuna lets the peer search each surface. It prints a trial's parameters and reads the loss, so that the surfaces
// are written once.
func optuna(python, sampler string, first, count uint64) ([]float64, error) {
	peer := exec.Command(python, "bench/regret/optuna_search.py", sampler,
		strconv.FormatUint(first, 10), strconv.FormatUint(count, 10), strconv.Itoa(surface.Trials))
	peer.Stderr = os.Stderr
	in, errIn := peer.StdinPipe()
	out, errOut := peer.StdoutPipe()
	if err := errors.Join(errIn, errOut, peer.Start()); err != nil {
		return nil, err
	}
	regrets, err := serve(in, out, first, count)
	return regrets, errors.Join(err, in.Close(), peer.Wait())
}

func serve(losses io.Writer, trials io.Reader, first, count uint64) (regrets []float64, err error) {
	for seed := first; seed < first+count; seed++ {
		s, best := surface.New(seed), math.Inf(1)
		for range surface.Trials {
			var lr float64
			var batch int
			if _, err := fmt.Fscanln(trials, &lr, &batch); err != nil {
				return nil, fmt.Errorf("reading Optuna's trial: %w", err)
			}
			loss := s.Loss(lr, batch)
			if _, err := fmt.Fprintln(losses, loss); err != nil {
				return nil, err
			}
			if loss < best {
				best = loss
			}
		}
		regrets = append(regrets, best-s.Floor)
	}
	return regrets, nil
}
