package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/traitfold/traitfold/internal/testenv"
	"github.com/traitfold/traitfold/models"
	"github.com/traitfold/traitfold/runners"
)

func TestDoctorFindsWhatIsThere(t *testing.T) {
	t.Parallel()
	l := newLab(t, runners.Slurm)
	found, _ := l.run(0, "doctor", "--format", "csv")
	l.contains(found, "docker,pass", "worker-image,pass", `slurm,pass,"partitions: main, spare"`, "apptainer,pass")
	found, _ = l.run(3, "doctor", "--slurm-partition", "gpu")
	l.contains(found, "there is no partition gpu")
}

func TestDoctorGivesTheFixForWhatIsMissing(t *testing.T) {
	t.Parallel()
	l := newLab(t, runners.Local)
	l.env = append(l.env, "PATH="+l.dir)
	found, _ := l.run(0, "doctor")
	l.contains(found, "apt install ffmpeg", "no NVIDIA driver", "set DOCKER_HOST", "traitfold image build", "login node", "module load apptainer")
	if bits := models.VectorBits(); bits > 0 {
		l.contains(found, fmt.Sprintf("simd          %d-bit vectors", bits))
	}
	_, said := l.run(3, "doctor", "--runner", "docker", "--device", "cuda")
	l.contains(said, "needed and missing: gpu, docker, worker-image")

	l.experiment(1)
	_, said = l.run(1, "run", "experiment.yaml", "--runner", "docker")
	l.contains(said, "Docker does not answer")
	_, said = l.run(1, "run", "experiment.yaml", "--runner", "slurm")
	l.contains(said, "login node")
}

// cudaImage is built once for all tests, since a build that fails takes the name away.
var cudaImage struct {
	sync.Once
	name, refusal string
}

// buildCUDAImage builds the CUDA worker image, from a base that cannot run it and then from one that can.
func (l lab) buildCUDAImage() (name, refusal string) {
	cudaImage.Do(func() {
		l.buildImage("traitfold-test-empty", map[string]string{"/nothing": l.path("config.yaml")})
		quick := l
		quick.env = append(slices.Clone(l.env), "PATH="+l.dir) // without ffmpeg, there is far less to copy
		_, cudaImage.refusal = quick.run(1, "image", "build", "--cuda", "--base", "traitfold-test-empty")
		// No registry is at hand, so an image with the same C library stands in for NVIDIA's.
		cudaImage.name, _ = l.run(0, "image", "build", "--cuda", "--base", labImage)
	})
	return cudaImage.name, cudaImage.refusal
}

func TestImageBuildFromABase(t *testing.T) {
	t.Parallel()
	l := newLab(t, runners.Docker)
	l.run(2, "image", "build", "--offline", "--cuda")
	name, refusal := l.buildCUDAImage()
	l.contains(refusal, "choose a --base")
	if !strings.HasSuffix(name, "-cuda\n") {
		l.Errorf("built %q", name)
	}
	args := []string{"-f", "lavfi", "-i", "testsrc=d=0.1", "-f", "md5", "-"}
	here, _ := l.finish(l.start(testenv.Program(t, "ffmpeg"), args...), 0)
	there, _ := l.finish(l.start("docker", append([]string{"run", "--rm", "--network=none", strings.TrimSpace(name), "ffmpeg"}, args...)...), 0)
	l.equal("the hash of what the image's ffmpeg makes", there, here)
}

func TestSearchesTakeTurnsOnTheirGPUs(t *testing.T) {
	t.Parallel()
	l := newLab(t, runners.Local)
	// Only the driver's listing is stood in for: the model reports what it was leased, and uses nothing.
	l.write("bin/nvidia-smi", "#!/bin/sh\nprintf '0, GPU-a, 10000, One\\n1, GPU-b, 10000, Two\\n2, GPU-c, 10000, Three\\n'\n")
	l.check(os.Chmod(l.path("bin/nvidia-smi"), 0o755))
	l.env = append(l.env, "PATH="+l.path("bin")+":"+os.Getenv("PATH"), "CUDA_VISIBLE_DEVICES=1,2")
	l.experiment(1, "{name: ridge, kind: ridge}", l.model("waits"))
	lease := func(jobDir string) string { return strings.TrimSpace(l.read(jobDir + "/waiting")) }

	run := l.start("traitfold", "run", "experiment.yaml", "--device", "auto", "--workers", "3")
	first := l.waiting()
	second := l.waiting(first)
	l.contains(lease(first)+" "+lease(second), "GPU-b", "GPU-c")
	l.contains(l.read(first+"/job.json"), `"device": "cuda"`)
	freed := lease(second)
	l.release(second)
	third := l.waiting(first, second)
	l.equal("the third search's GPU", lease(third), freed)
	l.release(first)
	l.release(third)
	l.finish(run, 0)
	l.contains(l.columns("trials", "waits", "device"), "cuda (Two)", "cuda (Three)")
	l.equal("ridge's device", l.columns("trials", "ridge", "device"), strings.Repeat("cpu \n", 3))

	l.check(os.RemoveAll(l.path("runs")))
	run = l.start("traitfold", "run", "experiment.yaml", "--device", "cuda", "--workers", "3", "--gpus", "2", "--gpu-memory", "3G")
	var sharing []string
	for range 3 {
		sharing = append(sharing, l.waiting(sharing...))
	}
	for _, trial := range sharing {
		l.equal("a shared GPU", lease(trial), "GPU-c")
		l.release(trial)
	}
	l.finish(run, 0)

	// The listed GPUs are not there, which a network must notice.
	l.experiment(1, "{name: mlp, kind: mlp}")
	l.env = append(l.env, "CUDA_VISIBLE_DEVICES=GPU-b")
	_, said := l.run(1, "run", "experiment.yaml", "--device", "cuda")
	l.contains(said, "no GPU can be used")
}
