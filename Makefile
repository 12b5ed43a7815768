# ocb builds with these, so everything shares one build cache.
export CGO_ENABLED := 0
export GOFLAGS += -trimpath

MODULES := . e2e bench
VENV := $(CURDIR)/build/venv/dev
FUZZTIME ?= 10s

.PHONY: build collector commands demo test e2e kafka-test bench fuzz lint lint-go lint-python model-test generate release clean

build: commands collector

commands:
	go build -o bin/ ./cmd/mcpsafety ./examples/...

collector:
	@scripts/ocb.sh builder-config.yaml otelcol-mcpsafety

demo: build
	@cd e2e && go run ./demo

test:
	CGO_ENABLED=1 go test -race ./...

e2e: build
	cd e2e && go test -count=1 -p 1 -timeout 40m ./...

kafka-test:
	@scripts/ocb.sh deploy/kafka/builder-config.yaml otelcol-mcpsafety-kafka
	cd e2e && go test -count=1 -tags kafka -timeout 20m -v ./kafka

bench:
	go test -run '^$$' -bench . -benchmem $(BENCHFLAGS) -p 1 ./...
	cd bench && go test -run '^$$' -bench . -benchmem $(BENCHFLAGS) -timeout 30m ./...

fuzz:
	scripts/fuzz.sh $(FUZZTIME)

lint: lint-go lint-python

lint-go:
	for m in $(MODULES); do (cd $$m && go vet -tags kafka ./...) || exit 1; done
	go build -modfile=internal/tools/go.mod -o build/tools/ github.com/golangci/golangci-lint/v2/cmd/golangci-lint
	for m in $(MODULES); do (cd $$m && $(CURDIR)/build/tools/golangci-lint run) || exit 1; done

lint-python: $(VENV)/.installed
	$(VENV)/bin/ruff check .
	cd model && $(VENV)/bin/mypy

model-test: $(VENV)/.installed
	cd model && $(VENV)/bin/pytest -q

$(VENV)/.installed: model/requirements-dev.txt
	python3 -m venv --clear $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@

generate:
	go generate ./...

release: build
	scripts/release.sh

clean:
	rm -rf bin build dist
