# The servers that the connectors are tested against, and Python for the clients in tests/integration/requirements.txt.
channels:
  - conda-forge
dependencies:
  - postgresql=18.6
  - python=3.13
  - redis-server=8.8.0
