# Java and Maven, for the local Kafka broker and the benchmarks' Java peers.
channels:
  - conda-forge
dependencies:
  - maven=3.9.12
  - openjdk=21.0.10
