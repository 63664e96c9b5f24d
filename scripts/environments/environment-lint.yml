# The linters. clang-tidy needs the clang package of the same version, for built-in headers such as stddef.h.
channels:
  - conda-forge
dependencies:
  - biome=2.4.10
  - clang-22=22.1.0
  - clang-tools=22.1.0
  - shellcheck=0.11.0
  - typescript=5.9.3
