# GoMLX needs Go 1.27, and trains five to six times slower without the SIMD experiment.
export GOTOOLCHAIN := go1.27.3
export GOEXPERIMENT := simd
export CGO_ENABLED := 1

PREFIX ?= $(HOME)/.local

.PHONY: build completions install release docs demo test race lint bench studies gpu-kit

build:
	go build -trimpath -ldflags='-s -w' -o bin/traitfold ./cmd/traitfold

completions: build
	mkdir -p bin/completions
	bin/traitfold completion bash >bin/completions/traitfold.bash
	bin/traitfold completion zsh >bin/completions/_traitfold
	bin/traitfold completion fish >bin/completions/traitfold.fish

install: completions
	install -D bin/traitfold "$(DESTDIR)$(PREFIX)/bin/traitfold"
	install -D -m 644 bin/completions/traitfold.bash "$(DESTDIR)$(PREFIX)/share/bash-completion/completions/traitfold"
	install -D -m 644 bin/completions/_traitfold "$(DESTDIR)$(PREFIX)/share/zsh/site-functions/_traitfold"
	install -D -m 644 bin/completions/traitfold.fish "$(DESTDIR)$(PREFIX)/share/fish/vendor_completions.d/traitfold.fish"

# An archive and its checksum in dist/; nothing is published. With RELEASE= it is named after the commit's tag.
RELEASE ?= --snapshot
release:
	goreleaser release --clean $(RELEASE)

# Writes the manual's generated pages again.
docs:
	TRAITFOLD_TEST_UPDATE=1 go test -trimpath -run IsCurrent ./cmd/traitfold

demo: build
	bin/traitfold demo demo

# `make lint` runs go vet's checks, which go test would work out again for every library.
test:
	go test -trimpath -vet=off -timeout 20m $(TEST) ./...

# The race detector, on the scheduler, the runners and the store. It builds every library again, so none is optimised.
race:
	CGO_CFLAGS=-O0 go test -trimpath -vet=off -race -gcflags='all=-N -l -dwarf=false' ./experiments/run ./runners ./results

lint:
	golangci-lint run ./...
	ruff check .
	ruff format --check .
	mypy

# For example: make bench BENCH='-only score -times 9'
bench: build
	OMP_NUM_THREADS=1 go run -trimpath ./bench $(BENCH)

# Writes docs/studies.md again. Results are kept in runs/studies, and what is there is not repeated.
studies: build
	OMP_NUM_THREADS=1 go run -trimpath ./bench/studies

# For a machine with a GPU and PyTorch, but no Go and no network. docs/performance.md says what it measures.
gpu-kit:
	rm -rf dist/traitfold-gpu-kit
	go build -trimpath -ldflags='-s -w' -o dist/traitfold-gpu-kit/gpu-kit ./bench/gpukit
	cp LICENSE bench/gpukit/README.md bench/peers/mult_*.py dist/traitfold-gpu-kit
	tar -C dist --owner=0 --group=0 -czf dist/traitfold-gpu-kit.tar.gz traitfold-gpu-kit
