#pragma once

// `millrace::json_schema`. Link millrace::registry.
#include <millrace/connectors/registry/json_schema.hpp>
