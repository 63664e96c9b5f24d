# Apache Arrow, which the optional component for Parquet needs, in addition to environment.yml.
channels:
  - conda-forge
dependencies:
  - libparquet=25.0.0
  # A program loads only one copy of each library, so these must be the versions in the other environments.
  - libcurl=8.23.0
  - libprotobuf=7.35.1
  - lz4-c=1.10.0
  - openssl=3.6.5
  - re2=2025.11.05
  - snappy=1.2.2
  - zstd=1.5.7
