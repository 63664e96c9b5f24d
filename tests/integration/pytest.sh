#!/usr/bin/env bash
# pytest.sh BUILD_DIRECTORY [PYTEST_ARGUMENT...]
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"
export MILLRACE_TEST_PROGRAMS=$1/bin PYTHONPATH=$1/tests/integration PYTHONDONTWRITEBYTECODE=1 no_proxy=127.0.0.1
exec "${MILLRACE_TEST_PYTHON:?run these with ./run test}/bin/python" -m pytest "${@:2}"
