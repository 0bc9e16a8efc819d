version: 1
entries:
  - name: operators
    registry: {file: "{{ registry }}", smoke: true}
    timeout_sec: 600
