# The compiler and libraries that build millrace. On Arm, ./run reads linux-64 as linux-aarch64.
channels:
  - conda-forge
dependencies:
  - gxx_linux-64=14.3.0
  - sysroot_linux-64=2.28
  - cmake=4.2.3
  - ninja=1.13.2
  - ccache=4.13.6
  - cli11=2.6.2
  - fmt=12.1.0
  - indicators=2.3
  - libboost-devel=1.90.0
  - libcrc32c=1.1.2
  - libcurl=8.23.0
  - librdkafka=2.14.1
  - lz4-c=1.10.0
  - openssl=3.6.5
  - prometheus-cpp=1.3.0
  - rocksdb=11.8.1
  - snappy=1.2.2
  - simdjson=4.6.4
  - spdlog=1.17.0
  - zlib=1.3.2
  - zstd=1.5.7
