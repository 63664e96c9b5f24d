# The linters. clang-tidy takes stddef.h and its like from the clang package of its own version.
channels:
  - conda-forge
dependencies:
  - biome=2.4.10
  - clang-22=22.1.0
  - clang-tools=22.1.0
  - shellcheck=0.11.0
  - typescript=5.9.3
