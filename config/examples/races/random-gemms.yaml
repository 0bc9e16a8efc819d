version: 1
entries:
  # The same problems every night, so that a change of verdict is a change of the library.
  - name: random-gemms
    timeout_sec: 7200
    rocjitsu:
      <<: &emulator
        target: "{{ target }}"
        rocm_path: .races/rocm
        rocjitsu: .races/build/tools/rocjitsu/rocjitsu
        config: .races/rocm-systems/emulation/rocjitsu/configs/{{ device_config }}
        revision: "{{ rocjitsu_revision }}"
        workers: 8
        timeout_sec: 900
      count: "{{ count }}"
      seed: "{{ seed }}"

  # New problems every night. Remove this entry if the fixed sample is enough.
  - name: search
    timeout_sec: 5400
    # It does not share the cores with the entry above.
    exclusive: true
    rotating: {count: 50}
    rocjitsu:
      <<: *emulator
      carry: 20
      # A failure that is tracked elsewhere, and need not be run again:
      # known:
      #   seed-204540000/case-0007: the link to its issue
