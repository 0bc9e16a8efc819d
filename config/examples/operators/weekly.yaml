version: 1
entries:
  - name: operators
    registry:
      file: "{{ registry }}"
      op_list: config/examples/operators/weekly-operators.txt
      mode: kernel
    required: true
