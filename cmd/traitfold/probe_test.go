package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/traitfold/traitfold/runners"
)

// Every GPU in this file is simulated.

const smallNetwork = "{name: mlp, kind: mlp, params: {epochs: 1, hidden: 4, batch: 16}}"

// train runs the first fold afresh, and returns what the run said.
func (l lab) train(code int, flags ...string) string {
	l.Helper()
	l.check(os.RemoveAll(l.path("runs/lab")))
	_, said := l.run(code, append([]string{"run", "experiment.yaml", "--fold", "1"}, flags...)...)
	l.Log(said)
	return said
}

func TestAGPUThatCannotTrainIsFoundBeforeAnyTrial(t *testing.T) {
	t.Parallel()
	l := newLab(t, runners.Local).withDriver()
	l.check(os.Remove(l.driverDir() + "/libcublas.so.12"))
	for card, cause := range map[int]string{
		soundCard: "it has no cuBLAS",
		oldCard:   "the card is too old, with compute capability 7.0",
		oldDriver: "the driver is too old, with CUDA 12.2; install NVIDIA's driver 550",
		noKernels: "it cannot run a kernel",
	} {
		l.install(8000, 8000, card)
		l.experiment(1, smallNetwork, l.model("behaves"))
		cause = fmt.Sprintf("GPU 0 (Card %d): %s", card, cause)

		found, _ := l.run(3, "doctor", "--device", "cuda", "--format", "csv")
		l.contains(found, "gpu,fail", cause)

		l.contains(l.train(1, "--device", "cuda"), "model mlp cannot use "+cause, "--device cpu")
		l.equal("trials", l.columns("trials", "", "status"), "")

		// A user's own model brings its own kernels and cuBLAS.
		l.contains(l.train(0, "--device", "auto"), "model mlp trains on the CPU, as it cannot use "+cause)
		l.equal("the network", l.columns("trials", "mlp", "status", "device"), "done cpu \n")
		l.equal("the command", l.columns("trials", "behaves", "status", "device"), fmt.Sprintf("done cuda (Card %d) \n", card))
	}
}

func TestARunPassesOverABadGPUUnlessItWasNamed(t *testing.T) {
	t.Parallel()
	l := newLab(t, runners.Local).withDriver()
	l.install(8000, 8000, oldCard, soundCard)
	l.experiment(1, smallNetwork)

	found, _ := l.run(0, "doctor", "--device", "cuda")
	l.Log(found)
	l.contains(found, "warn  gpu           1: Card 1, 7 GiB free", "GPU 0 (Card 2): the card is too old")
	l.run(3, "doctor", "--device", "cuda", "--gpus", "0,1")

	l.contains(l.train(1, "--device", "auto", "--gpus", "0,1"), "model mlp cannot use GPU 0")
	l.contains(l.train(0, "--device", "cuda"), "model mlp does not use GPU 0")
	l.equal("trials", l.columns("trials", "mlp", "status", "device"), "done cuda (Card 1) \n")
}

func TestAGPUWithWrongNumbersFailsNoTrial(t *testing.T) {
	t.Parallel()
	l := newLab(t, runners.Local).withDriver()
	l.install(8000, 8000, doubles)
	l.experiment(1, smallNetwork)
	l.contains(l.train(3, "--device", "cuda"), "could not go on: the GPU's numbers differ from the CPU's", "--device cpu")
	l.equal("trials", l.columns("trials", "mlp", "status"), "")
}

func TestAModelThatFitsNoGPUIsToldSo(t *testing.T) {
	t.Parallel()
	l := newLab(t, runners.Local).withDriver()
	l.experiment(1, smallNetwork)
	l.install(512, 512, soundCard)
	l.contains(l.train(1, "--device", "cuda"), "a trial needs about 1.0 GiB, and it has 0.5 in all", "--gpu-memory")
	l.contains(l.train(0, "--device", "auto"), "trains on the CPU", "0.5 in all")

	// Another's use of the card must not move a model to the CPU, where all its trials would be new.
	l.install(8000, 512, soundCard)
	l.contains(l.train(1, "--device", "auto"), "it has 0.5 free")
	l.equal("trials", l.columns("trials", "", "status"), "")
	l.train(0, "--device", "auto", "--gpu-memory", "100M")
	l.equal("trials", l.columns("trials", "mlp", "status", "device"), "done cuda (Card 1) \n")
}

func TestVisibleDevicesAreThoseThatCUDAShows(t *testing.T) {
	t.Parallel()
	l := newLab(t, runners.Local).withDriver()
	l.install(8000, 8000, soundCard, oldCard, noKernels)
	env := slices.Clip(l.env)
	for visible, want := range map[string]string{
		"0":            "GPU 2 (Card 4)",
		"1":            "pass,\"MIG-00000005-0000-0000-0000-000000000000: MIG device",
		"GPU-00000001": "pass,\"0: Card 1",
		"-1":           "CUDA_VISIBLE_DEVICES=-1 hides every GPU",
	} {
		l.env = append(env, "CUDA_VISIBLE_DEVICES="+visible)
		found, _ := l.run(0, "doctor", "--format", "csv")
		l.contains(found, want)
	}
}

// countsItsStarts is a model that adds a line to a file in the kernel cache, and then behaves.
const countsItsStarts = `echo "$CUDA_CACHE_MAXSIZE" >>"$CUDA_CACHE_PATH/starts"` + "\n"

// keepsKernels checks that the three searches of a user's image share one kernel cache, which is not the built-in's.
func (l lab) keepsKernels(flags ...string) {
	l.write("model.sh", countsItsStarts+l.read(l.path("model.sh")))
	l.experiment(1, l.model("behaves"))
	l.run(0, append([]string{"run", "experiment.yaml", "--device", "cuda"}, flags...)...)
	image := strings.TrimPrefix(l.rows("trials", "behaves")[0]["image"], "sha256:")
	l.equal("the caches", strings.Join(l.find("starts"), " "), l.path("runs/.cache/kernels/"+image+"/starts"))
	l.equal("starts", l.read(l.find("starts")[0]), strings.Repeat("4294967296\n", 3))
}

func TestASlurmJobTriesItsGPU(t *testing.T) {
	t.Parallel()
	l := newLab(t, runners.Slurm).withDriver()
	const anyNode = "--slurm-options=--gres=none" // Slurm knows nothing of these cards
	l.install(8000, 8000, oldCard)
	l.env = append(l.env, "CUDA_VISIBLE_DEVICES="+cardUUID(oldCard))
	l.experiment(1, smallNetwork)
	_, said := l.run(1, "run", "experiment.yaml", "--device", "cuda", anyNode)
	l.Log(said)
	l.contains(said, "model mlp, on node", "the card is too old", "--slurm-gpus")
	l.equal("trials", l.columns("trials", "mlp", "status"), "")
	l.nothingIsLeft()

	l.keepsKernels(anyNode)

	l.install(8000, 8000, soundCard)
	l.env = append(l.env, "CUDA_VISIBLE_DEVICES="+cardUUID(soundCard))
	l.experiment(1, smallNetwork)
	l.train(0, "--device", "cuda", anyNode)
	l.equal("trials", l.columns("trials", "mlp", "status", "device"), "done cuda (Card 1) \n")
	l.encodesOnTheGPU(anyNode)
}

func TestDockerTriesAGPUInItsImage(t *testing.T) {
	t.Parallel()
	l := newLab(t, runners.Docker).withDriver()
	l.buildCUDAImage()
	l.install(8000, 8000, soundCard)

	// The card works here, which also compiles the simulator's kernels, but Docker cannot hand it on.
	l.experiment(1, smallNetwork)
	l.train(0, "--device", "cuda", "--runner", "local")
	l.experiment(1, smallNetwork, l.model("behaves"))
	l.contains(l.train(1, "--device", "cuda"), "model mlp cannot use", "model behaves cannot use", "Container Toolkit")
	l.equal("trials", l.columns("trials", "", "status"), "")

	l = l.withToolkit()
	l.experiment(1, smallNetwork)
	l.train(0, "--device", "cuda")
	l.equal("trials", l.columns("trials", "mlp", "status", "device"), "done cuda (Card 1) \n")
	if kept, _ := os.ReadDir(filepath.Join(l.dir, "runs/.cache/kernels/built-in")); len(kept) == 0 {
		t.Error("the worker kept nothing in its kernel cache")
	}
	l.encodesOnTheGPU()
	l.experiment(1, smallNetwork)

	l.install(8000, 8000, oldDriver)
	found, _ := l.run(3, "doctor", "--device", "cuda")
	l.contains(found, "the driver is too old")
	l.contains(l.train(0, "--device", "auto"), "trains on the CPU", "the driver is too old")
	l.keepsKernels()
	l.nothingIsLeft()
}
