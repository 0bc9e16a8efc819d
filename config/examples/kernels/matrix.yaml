# --npu, --cases and --perf-out are options of the project's own conftest.py.
version: 1
entries:
  - name: correctness
    command: [python3, -m, pytest, test/test_kernels.py, --npu, "{{ npu }}", --reruns, "2",
              "--junitxml={{ out }}/correctness.xml"]
    results: [{format: junit, path: correctness.xml}]
    # test_kernel_extensive[add/1024/int8/random/s1] is one input of the case add/1024/int8.
    roll_up: "*test_kernel_extensive[{case}/*/s*]"
    timeout_sec: 3600

  - name: timing
    cases_from: correctness
    command: [python3, -m, pytest, test/test_kernels_perf.py, --npu, "{{ npu }}", --cases, "{{ cases }}",
              --perf-out, "{{ out }}/perf.json"]
    # A meta.json and a catalogue.json beside it are read too.
    results: [{format: benchmark-json, path: perf.json}]
    sanity: {cell: passthrough/2048x16/int32, metric: cycles, min: "{{ sane_min }}", max: "{{ sane_max }}"}
    timeout_sec: 3600
