# Each report's folder names its cell. aorta exits 1 on the planted race; the baselines decide.
version: 1
entries:
  - name: sanitizers
    command:
      - sh
      - -c
      - |
        for name in waitcheck consan-clean consan-racy; do
          aorta sweep run --recipe "recipes/sanitizers/$name.yaml" --output-dir "$OWLET_OUT/$name" || [ $? = 1 ] || exit 2
        done
    results: [{format: sanitizer, path: "*/sanitizer_report.json"}]
    min_gpus: 1
    required: true
    timeout_sec: 3600
