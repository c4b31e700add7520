export CGO_ENABLED = 0
export AWS_EC2_METADATA_DISABLED = true

.PHONY: bench build demo test test-race test-services lint

build:
	go build -o bin/floegate ./cmd/floegate

demo: build
	bin/floegate demo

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
