version: "2"

run:
  tests: true
  build-tags: [spark]

linters:
  default: standard
  enable:
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    errcheck:
      # Writes of text to a terminal or a buffer; a buffered writer reports at Flush.
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    misspell:
      ignore-rules:
        - ect # a time zone
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      # The default rules, less unused-parameter: a method that satisfies an
      # interface reads better with its parameters named.
      enable-default-rules: true
      rules:
        - name: unused-parameter
          disabled: true
  exclusions:
    generated: strict
    rules:
      # A deferred Close is cleanup. Code that writes also closes explicitly, and checks.
      - linters: [errcheck]
        source: '^\s*defer .*\.Close\(\)'

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
