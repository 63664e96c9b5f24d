#pragma once

// `millrace::postgres_table`. Link millrace::postgres.
#include <millrace/connectors/postgres/postgres.hpp>
