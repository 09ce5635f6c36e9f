version: "2"

run:
  tests: true
  build-tags:
    - integration

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - gocritic
    - lll
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    depguard:
      rules:
        model:
          files: ["**/internal/model/**", "!$test"]
          list-mode: lax
          allow:
            - eksdrift/internal/model
          deny:
            - {pkg: eksdrift, desc: a folder imports only itself and the folders above it in docs/architecture.md}
            - {pkg: github.com/aws, desc: AWS calls belong in internal/aws}
        decide:
          files: ["**/internal/decide/**", "!$test"]
          list-mode: lax
          allow:
            - eksdrift/internal/model
            - eksdrift/internal/decide
          deny:
            - {pkg: eksdrift, desc: a folder imports only itself and the folders above it in docs/architecture.md}
            - {pkg: github.com/aws, desc: AWS calls belong in internal/aws}
        format:
          files: ["**/internal/format/**", "!$test"]
          list-mode: lax
          allow:
            - eksdrift/internal/model
            - eksdrift/internal/decide
            - eksdrift/internal/format
          deny:
            - {pkg: eksdrift, desc: a folder imports only itself and the folders above it in docs/architecture.md}
            - {pkg: github.com/aws, desc: AWS calls belong in internal/aws}
        watch:
          files: ["**/internal/watch/**", "!$test"]
          list-mode: lax
          allow:
            - eksdrift/internal/model
            - eksdrift/internal/decide
            - eksdrift/internal/format
            - eksdrift/internal/watch
          deny:
            - {pkg: eksdrift, desc: a folder imports only itself and the folders above it in docs/architecture.md}
            - {pkg: github.com/aws, desc: AWS calls belong in internal/aws}
        aws:
          files: ["**/internal/aws/**", "!$test"]
          list-mode: lax
          allow:
            - eksdrift/internal/model
            - eksdrift/internal/decide
            - eksdrift/internal/format
            - eksdrift/internal/watch
            - eksdrift/internal/aws
          deny:
            - {pkg: eksdrift, desc: a folder imports only itself and the folders above it in docs/architecture.md}
        kube:
          files: ["**/internal/kube/**", "!$test"]
          list-mode: lax
          allow:
            - eksdrift/internal/model
            - eksdrift/internal/decide
            - eksdrift/internal/format
          deny:
            - {pkg: eksdrift, desc: a folder imports only itself and the folders above it in docs/architecture.md}
            - {pkg: github.com/aws, desc: AWS calls belong in internal/aws}
        engine:
          files: ["**/internal/engine/**", "!$test"]
          list-mode: lax
          allow:
            - eksdrift/internal/model
            - eksdrift/internal/decide
            - eksdrift/internal/format
            - eksdrift/internal/watch
            - eksdrift/internal/aws
            - eksdrift/internal/kube
            - eksdrift/internal/engine
          deny:
            - {pkg: eksdrift, desc: a folder imports only itself and the folders above it in docs/architecture.md}
        advise:
          files: ["**/internal/advise/**", "!$test"]
          list-mode: lax
          allow:
            - eksdrift/internal/model
            - eksdrift/internal/decide
            - eksdrift/internal/format
            - eksdrift/internal/watch
            - eksdrift/internal/aws
            - eksdrift/internal/kube
            - eksdrift/internal/engine
            - eksdrift/internal/advise
          deny:
            - {pkg: eksdrift, desc: a folder imports only itself and the folders above it in docs/architecture.md}
        app:
          files: ["**/internal/app/**", "!$test"]
          list-mode: lax
          allow:
            - eksdrift/internal/model
            - eksdrift/internal/decide
            - eksdrift/internal/format
            - eksdrift/internal/watch
            - eksdrift/internal/aws
            - eksdrift/internal/kube
            - eksdrift/internal/engine
            - eksdrift/internal/advise
            - eksdrift/internal/app
          deny:
            - {pkg: eksdrift, desc: a folder imports only itself and the folders above it in docs/architecture.md}
        simulator:
          files:
            - "!$test"
            - "!**/internal/sim/**"
            - "!**/cmd/eksdrift-sandbox/**"
          deny:
            - pkg: eksdrift/internal/sim
              desc: product code must not know that the simulator exists
    errcheck:
      exclude-functions:
        # A message that cannot be printed has nowhere else to be reported.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        - (io.ReadCloser).Close
    lll:
      line-length: 140
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    generated: strict
    rules:
      # Scenario tests read as prose with the scene's names unqualified.
      - path: _test\.go
        source: '\. "eksdrift/internal/sim/scene"'
        text: dot-imports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - eksdrift
