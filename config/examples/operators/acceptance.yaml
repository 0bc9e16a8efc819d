version: 1
entries:
  - name: operators
    registry: {file: "{{ registry }}"}
    required: true
    timeout_sec: 3600
