# What runs the local Kafka broker and the Kafka Streams benchmark.
channels:
  - conda-forge
dependencies:
  - maven=3.9.12
  - openjdk=21.0.10
