GO      ?= go
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
LDFLAGS := -s -w -X main.version=$(VERSION)
BUILD   := $(GO) build -trimpath -ldflags '$(LDFLAGS)'
BIN     := bin

# What `make dist` builds, and where.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
DIST      ?= dist

# As in template.yaml. The integration tests ask for the host's, to run the functions.
FUNCTION_ARCH := arm64

# The linter has its own module file, which keeps its requirements out of go.mod.
LINT := $(GO) tool -modfile=tools/lint.mod golangci-lint

# The race detector needs cgo and a C compiler. RACE=on or RACE=off overrides the guess.
RACE ?= $(shell [ "$$($(GO) env CGO_ENABLED)" = 1 ] && command -v "$$($(GO) env CC | cut -d' ' -f1)" >/dev/null && echo on || echo off)

.DEFAULT_GOAL := help
.PHONY: help build install demo sandbox test soak lint integration bench bench-docs dist
.PHONY: build-IntakeFunction build-ScheduleFunction build-AuditFunction build-ReconcileFunction

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  %-12s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build the CLI as bin/eksdrift
	CGO_ENABLED=0 $(BUILD) -o '$(BIN)/' ./cmd/eksdrift

install: ## Install the CLI in Go's bin directory
	CGO_ENABLED=0 $(GO) install -trimpath -ldflags '$(LDFLAGS)' ./cmd/eksdrift

demo: ## Watch drift being found and repaired, with no AWS account
	$(GO) run ./cmd/eksdrift-sandbox demo

sandbox: ## Keep a local stand-in for AWS running, to try the CLI against
	$(GO) run ./cmd/eksdrift-sandbox serve

test: ## Run the tests, with the race detector where there is a C compiler
ifeq ($(RACE),on)
	CGO_ENABLED=1 $(GO) test -race ./...
else
	@echo 'The race detector is off. It needs cgo and a C compiler; RACE=on insists on it.'
	$(GO) test ./...
endif

soak: ## Play 10,000 histories of the fault campaign, or HISTORIES of them from SEED on
	$(GO) test -v -count=1 -timeout 0 ./internal/sim/campaign -run Promises -histories $(or $(HISTORIES),10000) -seed $(or $(SEED),1)

lint: ## Build, vet and lint the source and the tests
	$(GO) build ./...
	$(GO) vet -tags integration ./...
	$(LINT) run ./...

integration: ## Test against moto, the Lambda emulator, the AWS CLI, Terraform, Kubernetes, actionlint and Chromium (needs micromamba)
	GO='$(GO)' tools/install
	$(GO) test -tags integration -count=1 -timeout 20m $(TESTFLAGS) ./integration

bench: ## Measure the performance targets, on Linux (needs micromamba)
	GO='$(GO)' tools/install
	@mkdir -p '$(BIN)'
	$(GO) test -tags integration -count=1 -timeout 20m -run 'TestTargets/$(ONLY)' ./integration -targets '$(abspath $(BIN))/bench.md'
	@cat '$(BIN)/bench.md'

bench-docs: bench ## Do that, and put the tables into docs/performance.md
	sed -i -e '/^<!-- bench -->/,/^<!-- end -->/{/^<!--/!d}' docs/performance.md
	sed -i -e '/^<!-- bench -->/r $(BIN)/bench.md' docs/performance.md

dist: ## Build a release in dist/: the CLI, the function zips, their template, infra/ and checksums
	GO='$(GO)' MAKE='$(MAKE)' tools/dist '$(DIST)' '$(or $(VERSION),devel)' $(PLATFORMS)

bootstrap = CGO_ENABLED=0 GOOS=linux GOARCH=$(FUNCTION_ARCH) $(BUILD) -tags lambda.norpc \
	-o '$(or $(ARTIFACTS_DIR),$(error set ARTIFACTS_DIR, or run this through sam build))/bootstrap' ./functions/$(1)

# tools/dist calls function-<folder> for each folder of functions/.
function-%:
	$(call bootstrap,$*)

# `sam build` calls build-<logical id> for each function in template.yaml.
build-IntakeFunction:
	$(call bootstrap,intake)

build-ScheduleFunction:
	$(call bootstrap,schedule)

build-AuditFunction:
	$(call bootstrap,audit)

build-ReconcileFunction:
	$(call bootstrap,reconcile)
