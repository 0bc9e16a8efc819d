version: 1
entries:
  # Every solution of the build, the riskiest first. Successive nights cover what one cannot.
  - name: sweep
    rocjitsu:
      workload: sweep
      target: "{{ target }}"
      library_dir: .races/rocm/lib/hipblaslt/library
      rocm_path: .races/rocm
      rocjitsu: .races/build/tools/rocjitsu/rocjitsu
      config: .races/rocm-systems/emulation/rocjitsu/configs/{{ device_config }}
      revision: "{{ rocjitsu_revision }}"
      workers: 8
      # With the setup and an hour to look into failures, this fits the 350 minutes of race-check.yml.
      budget_minutes: 150
      # Failures that are tracked elsewhere, by key or by group:
      # known:
      #   k3fa91c07be12: the link to its issue
      #   race/ds_write_b32+ds_read_b32: the link to its issue
