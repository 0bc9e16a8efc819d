version: 1
entries:
  - name: smoke
    rocjitsu:
      workload: smoke
      target: "{{ target }}"
      rocm_path: .races/rocm
      rocjitsu: .races/build/tools/rocjitsu/rocjitsu
      config: .races/rocm-systems/emulation/rocjitsu/configs/{{ device_config }}
      revision: "{{ rocjitsu_revision }}"
