- id: layerperm-lint
  name: layerperm lint
  description: Finds mistakes in layerperm policy and in Claude Code's settings.
  entry: layerperm lint
  language: python
  require_serial: true
  files: (^|/)(layerperm\.toml|\.claude/settings(\.local)?\.json)$
- id: layerperm-test
  name: layerperm test
  description: Runs the examples and tests of the project's policy.
  entry: layerperm test
  language: python
  pass_filenames: false
  files: (^|/)layerperm\.toml$
