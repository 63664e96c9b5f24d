# The libraries that the optional components for Protobuf, PostgreSQL and SQL need, in addition to environment.yml.
channels:
  - conda-forge
dependencies:
  - libpqxx=8.0.1
  - libprotobuf=7.35.1
  - re2=2025.11.05
  # libpq needs OpenSSL too. A program loads only one copy, so this must be the version in environment.yml.
  - openssl=3.6.5
