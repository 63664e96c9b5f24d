# What the optional components for Protobuf and PostgreSQL link, on top of environment.yml.
channels:
  - conda-forge
dependencies:
  - libpqxx=8.0.1
  - libprotobuf=7.35.1
