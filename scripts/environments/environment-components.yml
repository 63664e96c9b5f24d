# The libraries that the optional components for Protobuf and PostgreSQL need, in addition to environment.yml.
channels:
  - conda-forge
dependencies:
  - libpqxx=8.0.1
  - libprotobuf=7.35.1
