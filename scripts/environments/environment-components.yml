# The libraries that the optional components for Protobuf and PostgreSQL need, in addition to environment.yml.
channels:
  - conda-forge
dependencies:
  - libpqxx=8.0.1
  - libprotobuf=7.35.1
  # libpq needs OpenSSL too. A program loads only one copy, so this must be the version in environment.yml.
  - openssl=3.6.5
