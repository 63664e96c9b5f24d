# The linters. clang-tidy takes stddef.h and its like from the clang package of its own version.
channels:
  - conda-forge
dependencies:
  - clang-21=21.1.8
  - clang-tools=21.1.8
  - shellcheck=0.11.0
