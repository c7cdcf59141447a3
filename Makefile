# On Debian, each target first installs the system packages that it needs and lacks.

PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
PYTHON_TOOLS ?= bin/python-tools
DEB_ARCHES ?= $(sort $(shell dpkg --print-architecture) arm64)

NEED := packaging/need.sh
BUILD_TOOLS := gcc libc6-dev pkg-config portaudio19-dev libasound2-dev
TEST_TOOLS := pulseaudio pulseaudio-utils libasound2-plugins pipewire-pulse wireplumber sox ffmpeg flac tmux chromium pocketsphinx pocketsphinx-en-us
TEST_TOOLS += pocketsphinx-testdata asterisk-core-sounds-en-g722 asterisk-core-sounds-it-g722
BINDING_TOOLS := sox python3-numpy python3-pytest
# On Debian, only its own Python sees those.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)

# ./... leaves out folders named testdata.
PACKAGES := ./... ./testdata
KERNEL_PACKAGES = $(shell go list -f '{{if .SFiles}}{{.ImportPath}}{{end}}' ./...)
# These test little but their kernels. The others also run whole scenes.
SMALL_KERNELS := ./internal/kernel/... ./internal/dsp/convolve
# These have no assembly of their own, but do their work in the kernels.
KERNEL_USERS := ./internal/dsp/floor ./internal/dsp/health ./internal/dsp/limiter

.PHONY: build library demo test test-bindings test-wasm test-arm64 lint lint-python install uninstall dist clean
.NOTPARALLEL:

# bin/demix, with sound devices.
build:
	@$(NEED) $(BUILD_TOOLS)
	CGO_ENABLED=1 go build -tags portaudio -o bin/demix ./cmd/demix

# libdemix, its header and its pkg-config file, in bin/c.
library:
	@$(NEED) gcc libc6-dev
	bindings/c/build.sh bin/c

demo: build
	bin/demix demo -o demo --force

# The PortAudio binding keeps an integer in a pointer, which the race build's checkptr takes for a fault.
test: test-bindings
	@$(NEED) $(BUILD_TOOLS) $(TEST_TOOLS)
	CGO_ENABLED=1 go test -tags portaudio $(PACKAGES)
	CGO_ENABLED=1 go test -tags portaudio -race -timeout 30m -gcflags=all=-d=checkptr=0 $(PACKAGES)
	go test -tags noasm $(KERNEL_PACKAGES) $(KERNEL_USERS)
	go test -tags noasm -run "OnePerson|Version1|EveryRate" ./ica/fca

test-bindings: build library
	@$(NEED) $(BINDING_TOOLS)
	bindings/c/test.sh
	cp bin/c/lib/libdemix.so.0 bindings/python/src/demix/libdemix.so
	$(PYTHON) -m pytest -q bindings/python

# The manual's program. Unoptimised compiles sooner, and ./... leaves out a folder that starts with _.
test-wasm:
	@mkdir -p bin/_wasm
	sed -n '/^package main$$/,/^```$$/{/^```/!p}' docs/library.md >bin/_wasm/example.go
	GOOS=js GOARCH=wasm go build -gcflags='all=-N -l' ./stream ./ica/fca
	GOOS=js GOARCH=wasm go build -gcflags='all=-N -l' -o bin/_wasm/example.wasm bin/_wasm/example.go

# The NEON kernels and a whole separation by each engine, under emulation. Their other tests would take minutes there.
test-arm64: export GOARCH = arm64
test-arm64: export CGO_ENABLED = 0
test-arm64:
	@$(NEED) qemu-user
	go test -exec qemu-aarch64 $(SMALL_KERNELS)
	go test -exec qemu-aarch64 -run 'Formula|Kernels' ./audio/pcm ./ica ./internal/dsp/echo
	go test -exec qemu-aarch64 -run 'PyTorch/neon' ./internal/model/...
	go test -exec qemu-aarch64 -run 'BothKernelSets/neon' -v ./internal/dsp/echo ./ica/iva ./stream

lint:
	@$(NEED) $(BUILD_TOOLS)
	@! gofmt -l . | sed 's/^/needs gofmt: /' | grep .
	go vet -tags portaudio,manual $(PACKAGES)
	$(GOLANGCI_LINT) run $(PACKAGES)

lint-python: $(PYTHON_TOOLS)/bin/mypy
	$(PYTHON_TOOLS)/bin/ruff check
	$(PYTHON_TOOLS)/bin/ruff format --check
	$(PYTHON_TOOLS)/bin/mypy

$(PYTHON_TOOLS)/bin/mypy:
	@$(NEED) python3-venv
	python3 -m venv $(PYTHON_TOOLS)
	$(PYTHON_TOOLS)/bin/pip install -q --no-compile ruff==0.16.9 mypy==1.20.0 'numpy==2.3.*'

install: build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/demix "$(DESTDIR)$(PREFIX)/bin/demix"

uninstall:
	rm -f "$(DESTDIR)$(PREFIX)/bin/demix"

dist:
	@$(NEED) $(BUILD_TOOLS) zip python3-venv
	packaging/dist.sh $(DEB_ARCHES)

clean:
	rm -rf bin dist bindings/python/src/demix/libdemix.so
