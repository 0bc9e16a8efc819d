# Property checks on a range of seeds that no earlier night has used. See docs/guides/sweep-seeds.md.
version: 1
title: Router checks
suites:
  router:
    matrix: config/examples/rotating/matrix.yaml
    area: Compiler
    about: The router is checked on 2,000 fresh random designs for each part, every night.
    every_hours: 24
