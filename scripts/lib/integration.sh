# Installs the servers and the Python packages that tests/integration/ needs. Needs conda.sh.

# create_python_clients PREFIX DIRECTORY
create_python_clients() {
  note "Installing the tests' Python packages into $2 (once) ..."
  quietly "make a Python environment" "$1/bin/python" -m venv "$2"
  quietly "install the tests' Python packages" "$2/bin/python" -m pip install --requirement "$root/tests/integration/requirements.txt"
}

use_python_clients() {
  install_environment "$root/scripts/environments/environment-integration.yml"
  MILLRACE_TEST_SERVERS=$(prefix_of "$root/scripts/environments/environment-integration.yml")
  MILLRACE_TEST_PYTHON=$MILLRACE_TEST_SERVERS-clients-$(digest <"$root/tests/integration/requirements.txt")
  install_once "$MILLRACE_TEST_PYTHON" create_python_clients "$MILLRACE_TEST_SERVERS" "$MILLRACE_TEST_PYTHON"
  export MILLRACE_TEST_SERVERS MILLRACE_TEST_PYTHON
}

# Exports the variables that tell the tests where the servers and Python are. PostgreSQL refuses to run as root, and the
# user who runs it instead may be unable to enter root's cache. A conda environment cannot be moved, so root installs
# the servers once more, in a temporary directory.
use_integration() {
  use_python_clients
  ((EUID == 0)) || return 0
  open_directory=$(mktemp -d -t millrace-servers.XXXXXX)
  at_exit remove_open_directory
  chmod 755 "$open_directory"
  MILLRACE_TEST_SERVERS=$open_directory/servers
  (umask 022 && create_environment "$root/scripts/environments/environment-integration.yml" "$MILLRACE_TEST_SERVERS")
}

remove_open_directory() { rm -rf "$open_directory"; }
