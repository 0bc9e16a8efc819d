# A correctness job and a performance job for each operator, on one GPU each.
# Narrow a run by hand with `--set op=add,abs`, `--set category=unary` or `--set mode=kernel`.
version: 1
entries:
  - name: operators
    registry:
      file: conf/operators.yaml
