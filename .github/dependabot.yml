# Nothing merges by itself. "Bump check" evaluates the pull requests that touch config/ci/.
version: 2
updates:
  - package-ecosystem: cargo
    directory: /
    schedule: {interval: weekly}
    groups:
      compatible: {update-types: [minor, patch]}
  - package-ecosystem: pip
    directory: /config/ci
    schedule: {interval: weekly}
  - package-ecosystem: docker
    directory: /config/ci
    schedule: {interval: weekly}
  - package-ecosystem: github-actions
    directories: [/, /.github/actions/*]
    schedule: {interval: weekly}
    groups:
      actions: {patterns: ["*"]}
