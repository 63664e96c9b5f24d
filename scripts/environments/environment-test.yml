# The libraries that the tests and benchmarks need, in addition to environment.yml.
channels:
  - conda-forge
dependencies:
  - benchmark=1.9.5
  - catch2=3.13.0
