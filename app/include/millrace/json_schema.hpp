#pragma once

// `millrace::json_schema`. Link millrace::registry.
#include <millrace/connectors/schema_registry/json_schema.hpp>
