# tools/check-router is the project's own. It writes one `cells` line for each property, and
# gives a broken one the first seed that shows it, in `reason` and `reproduce`.
version: 1
entries:
  - name: properties
    command: [tools/check-router, --part, "{{ part }}", --first-seed, "{{ first_seed }}", --seeds, "{{ seed_count }}",
              --out, "{{ out }}/cells.jsonl"]
    for_each: {part: [npu1, npu2]}
    rotating: {count: 2000}
    results: [{format: cells, path: cells.jsonl}]
    min_gpus: 0
