# GEMM race checks under the rocjitsu emulator, which need no GPU. See docs/guides/check-for-races.md.
version: 1
default_suite: races-gfx950
suites:
  # Nightly. A further target is a copy of this suite and the next, a sampling profile, and a line in races-nightly.yml.
  races-gfx950:
    area: Race checks
    about: |
      Sampled GEMMs run through hipBLASLt on an emulated GPU, whose detector reports accesses that lack a wait or a
      barrier. It cannot see races between workgroups, and only the kernels that the samples reach are checked.
    advisory: true
    every_hours: 24
    matrix: config/examples/races/random-gemms.yaml
    vars: &vars
      target: gfx950
      family: gfx950-dcgpu
      device_config: gfx950_mi355x_kmd.json
      rocjitsu_revision: 6f5d9658a4b13656e0c1a3719d86a320c9206dbe
      # Only TheRock's installer is used. Pin a commit once it works for you.
      therock_revision: main
      count: 100
      seed: 0
    setup: &setup
      - name: fetch the library
        command: [sh, config/examples/races/setup.sh, library, "{{ therock_revision }}", "{{ family }}"]
        timeout_sec: 1800
      - name: fetch rocjitsu
        command: [sh, config/examples/races/setup.sh, source, "{{ rocjitsu_revision }}"]
        timeout_sec: 600
      - name: configure rocjitsu
        command: [sh, config/examples/races/setup.sh, configure]
        timeout_sec: 600
      - name: build rocjitsu
        command: [sh, config/examples/races/setup.sh, build]
        timeout_sec: 3600

  # Nightly too, and a suite of its own so that it gets a machine of its own.
  sweep-gfx950:
    area: Race checks
    about: |
      Every solution of the build is forced by its index and run on the emulated GPU, including those that the
      library's heuristic never picks. A night that does not reach them all is partial.
    advisory: true
    every_hours: 24
    matrix: config/examples/races/sweep.yaml
    vars: *vars
    setup: *setup

  # For pull requests. These runs are reported, and never published.
  smoke-gfx950: &smoke
    area: Race checks
    advisory: true
    matrix: config/examples/races/smoke.yaml
    vars: *vars
    setup: *setup
  smoke-gfx942:
    <<: *smoke
    vars:
      <<: *vars
      target: gfx942
      family: gfx94X-dcgpu
      device_config: gfx942_cdna3_kmd.json
