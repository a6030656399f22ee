version: "2"

run:
  build-tags: [faults]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - misspell
    - nolintlint
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - wastedassign
  exclusions:
    rules:
      # A writer's Close is checked where it matters; a deferred one only tidies up.
      - linters: [errcheck]
        source: '^\s*defer [\w.]+\.Close\(\)'
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
