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
	"strings"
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
	budget := flag.Duration("budget", 2*time.Minute, "start no further run of a row once its runs have taken this long")
	scale := flag.Bool("scaling", false, "time the commands that read results, at two sizes, and no peer")
	flag.Parse()
	if b.python == "" || b.data == "" {
		log.Fatal("set TRAITFOLD_TEST_PYTHON and TRAITFOLD_TESTDATA; CONTRIBUTING.md says to what")
	}
	b.traitfold, b.data, b.peers = must(filepath.Abs(b.traitfold)), must(filepath.Abs(b.data)), must(filepath.Abs("bench/peers"))
	pattern := must(regexp.Compile(*only))

	fmt.Printf("Seed %d, median of up to %d runs.\n\n", b.seed, *times)
	if *scale {
		scaling(b, *times)
		return
	}
	b.peak = peak.Measure()
	fmt.Printf("One core's peak is %.0f GFLOP/s in float32.\n\n", b.peak/1e9)
	fmt.Println("| Work | Input | Cores | Runs | Ours | Peer | Ratio (least to most) | Goal | Our memory | Peer's memory |" +
		" Our share of peak | Peer's share |")
	fmt.Println("|---|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|")
	for _, r := range rows() {
		if !pattern.MatchString(r.work + " " + r.input) {
			continue
		}
		b.dir = must(os.MkdirTemp("", "traitfold-bench"))
		fmt.Printf("| %s | %s | %d | %s |\n", r.work, r.input, r.cores, strings.Join(b.timeRow(r, *times, *budget), " | "))
		check(os.RemoveAll(b.dir))
	}
}

// timeRow runs each side of a row some times, or until the budget is spent, and returns the cells from Runs on.
func (b *bench) timeRow(r row, times int, budget time.Duration) []string {
	race := r.prepare(b)
	var ours, cpu, peer, ratios []float64
	var ourMemory, peerMemory int64
	for start := time.Now(); len(ours) == 0 || len(ours) < times && time.Since(start) < budget; {
		a := b.measure(r.cores, race.fresh, race.ours)
		ours, cpu, ourMemory = append(ours, a.seconds), append(cpu, a.cpu), max(ourMemory, a.bytes)
		if race.peer != nil {
			p := b.measure(r.cores, race.fresh, race.peer)
			peer, ratios, peerMemory = append(peer, p.seconds), append(ratios, p.seconds/a.seconds), max(peerMemory, p.bytes)
		}
	}
	runs := fmt.Sprint(len(ours))
	if race.peer == nil {
		took, goal := fmt.Sprintf("%.3g s of CPU", median(cpu)), fmt.Sprintf("%g s", r.goal)
		return []string{runs, took, "", "", goal, megabytes(ourMemory), "", "", ""}
	}
	return []string{
		runs, fmt.Sprintf("%.3g s", median(ours)), fmt.Sprintf("%.3g s", median(peer)),
		fmt.Sprintf("%.2fx (%.2f to %.2f)", median(ratios), slices.Min(ratios), slices.Max(ratios)),
		fmt.Sprintf("%gx", r.goal), megabytes(ourMemory), megabytes(peerMemory),
		b.share(race.flops, median(ours), r.cores), b.share(race.flops, median(peer), r.cores),
	}
}

func megabytes(bytes int64) string { return fmt.Sprintf("%d MB", bytes/1e6) }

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
