# A small registry, to show the form. Its paths start at the library's root.
operators:
  - name: exp
    category: unary
    impl_file: src/ops/exp.py
    correctness_test: tests/test_unary.py
    benchmark_test: benchmark/test_unary_perf.py
    benchmark_modes: [kernel, operator, wrapper]
  - name: maximum
    category: binary
    impl_file: src/ops/maximum.py
    correctness_test: tests/test_binary.py
    benchmark_test: benchmark/test_binary_perf.py
    benchmark_modes: [operator]
  - name: matmul
    category: contraction
    impl_file: src/ops/matmul.py
    correctness_test: tests/test_contraction.py
    benchmark_test: benchmark/test_contraction_perf.py
    benchmark_modes: [kernel, operator]
    status: experimental
  - name: sparse_matmul
    category: sparse
    impl_file: src/ops/sparse_matmul.py
    correctness_test: tests/test_sparse.py
    benchmark_test: benchmark/test_sparse_perf.py
    benchmark_modes: [operator]
    status: blocked
    skip_reason: wrong results on empty rows
