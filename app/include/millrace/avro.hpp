#pragma once

// `millrace::avro`, `avro_with_schema` and `or_avro`. Link millrace::avro.
#include <millrace/connectors/schema_registry/avro/avro.hpp>
