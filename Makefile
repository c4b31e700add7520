export CGO_ENABLED = 0
export AWS_EC2_METADATA_DISABLED = true

VERSION := $(shell sed -n 's/^const release = "\(.*\)"/\1/p' server/version.go)
PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
PLATFORMS ?= linux_amd64 linux_arm64 darwin_amd64 darwin_arm64
RELEASE_FLAGS ?= -trimpath -ldflags=-s

.PHONY: bench build demo dist docs install lint test test-race test-services uninstall

build:
	go build -o bin/floegate ./cmd/floegate

demo: build
	bin/floegate demo

install: build
	deploy/stage bin/floegate bin/floegate "$(DESTDIR)$(PREFIX)"
	@echo "Installed $(DESTDIR)$(PREFIX)/bin/floegate"

uninstall:
	cd "$(DESTDIR)$(PREFIX)" && rm -rf bin/floegate share/doc/floegate share/bash-completion/completions/floegate \
		share/zsh/site-functions/_floegate share/fish/vendor_completions.d/floegate.fish

# An archive for each platform, and for Linux a Debian package, which needs dpkg-deb.
dist: build
	rm -rf dist
	for platform in $(PLATFORMS); do deploy/package $(VERSION) $$platform $(RELEASE_FLAGS) || exit; done
	cd dist && shasum -a 256 floegate_* > SHA256SUMS

# Rewrites the pages that list a registry.
docs: build
	for page in docs/*.sql; do bin/floegate local -f TSVRaw < $$page > $${page%.sql}.md; done

test:
	go test ./...

# The race detector needs a C compiler.
test-race:
	CGO_ENABLED=1 go test -race -short ./...

# Installs real services and clients, and runs them on loopback.
test-services:
	go test -tags services -p 1 -timeout 25m ./tests/services/...

lint:
	go vet -tags services ./...
	.ci/golangci-lint run

# Needs Node.js and micromamba. ARGS are those of tests/bench/race.
bench:
	tests/bench/race $(ARGS)
