// Command bench times traitfold's commands beside their Python peers: on the same cores and inputs, alternating.
// It prints a Markdown table. It needs Linux, taskset and an idle machine. See docs/performance.md.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/traitfold/traitfold/bench/peak"
)

func main() {
	log.SetFlags(0)
	b := &bench{}
	flag.StringVar(&b.traitfold, "traitfold", "bin/traitfold", "the binary")
	flag.StringVar(&b.python, "python", os.Getenv("TRAITFOLD_TEST_PYTHON"), "the absolute path of a Python with the peers' libraries")
	flag.StringVar(&b.data, "data", os.Getenv("TRAITFOLD_TESTDATA"), "the folder of real test files")
	flag.IntVar(&b.seed, "seed", int(time.Now().Unix()%1e6), "of the generated inputs")
	flag.IntVar(&b.core, "core", 0, "the first core to use")
	flag.BoolVar(&b.cpuTime, "cpu", false, "count CPU time in place of the clock's, for a machine that is not idle")
	only := flag.String("only", "", "run the rows whose name and size match this regular expression")
	times := flag.Int("times", 5, "runs of each side")
	scale := flag.Bool("scaling", false, "time the commands that read results, at two sizes, and no peer")
	flag.Parse()
	if b.python == "" || b.data == "" {
		log.Fatal("set TRAITFOLD_TEST_PYTHON and TRAITFOLD_TESTDATA; CONTRIBUTING.md says to what")
	}
	b.traitfold, b.data, b.peers = must(filepath.Abs(b.traitfold)), must(filepath.Abs(b.data)), must(filepath.Abs("bench/peers"))
	pattern := must(regexp.Compile(*only))

	fmt.Printf("Seed %d, median of %d runs.\n\n", b.seed, *times)
	if *scale {
		scaling(b, *times)
		return
	}
	b.peak = peak.Measure()
	fmt.Printf("One core's peak is %.0f GFLOP/s in float32.\n\n", b.peak/1e9)
	fmt.Println("| Work | Input | Cores | Ours | Peer | Ratio (least to most) | Goal | Our memory | Peer's memory |" +
		" Our share of peak | Peer's share |")
	fmt.Println("|---|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|")
	for _, r := range rows() {
		if !pattern.MatchString(r.work + " " + r.input) {
			continue
		}
		b.dir = must(os.MkdirTemp("", "traitfold-bench"))
		race := r.prepare(b)
		var ours, peer, ratios []float64
		var ourMemory, peerMemory int64
		for range *times {
			a, p := b.measure(r.cores, race.fresh, race.ours), b.measure(r.cores, race.fresh, race.peer)
			ours, peer, ratios = append(ours, a.seconds), append(peer, p.seconds), append(ratios, p.seconds/a.seconds)
			ourMemory, peerMemory = max(ourMemory, a.bytes), max(peerMemory, p.bytes)
		}
		fmt.Printf("| %s | %s | %d | %.3g s | %.3g s | %.2fx (%.2f to %.2f) | %gx | %d MB | %d MB | %s | %s |\n", r.work, r.input, r.cores,
			median(ours), median(peer), median(ratios), slices.Min(ratios), slices.Max(ratios), r.goal, ourMemory/1e6, peerMemory/1e6,
			b.share(race.flops, median(ours), r.cores), b.share(race.flops, median(peer), r.cores))
		check(os.RemoveAll(b.dir))
	}
}

// share says how much of its cores' peak arithmetic a side turned into useful work, if the row counts that.
func (b *bench) share(flops, seconds float64, cores int) string {
	if flops == 0 {
		return ""
	}
	if !b.cpuTime {
		seconds *= float64(cores)
	}
	return fmt.Sprintf("%.0f%%", 100*flops/seconds/b.peak)
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
