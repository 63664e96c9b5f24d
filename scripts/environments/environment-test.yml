# What the tests and benchmarks link, on top of environment.yml.
channels:
  - conda-forge
dependencies:
  - benchmark=1.9.5
  - catch2=3.13.0
