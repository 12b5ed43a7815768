# ocb builds with these, so everything shares one build cache.
export CGO_ENABLED := 0
export GOFLAGS += -trimpath

MODULES := . e2e bench

.PHONY: build collector commands demo test e2e kafka-test bench fuzz lint generate release clean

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

bench:
	go test -run '^$$' -bench . -benchmem -p 1 ./...
	cd bench && go test -run '^$$' -bench . -benchmem -timeout 30m ./...

lint:
	for m in $(MODULES); do (cd $$m && go vet ./...) || exit 1; done
	go build -modfile=internal/tools/go.mod -o build/tools/ github.com/golangci/golangci-lint/v2/cmd/golangci-lint
	for m in $(MODULES); do (cd $$m && $(CURDIR)/build/tools/golangci-lint run) || exit 1; done

generate:
	go generate ./...

release: build
	scripts/release.sh

clean:
	rm -rf bin build dist
