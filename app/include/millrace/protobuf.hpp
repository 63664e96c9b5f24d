#pragma once

// `millrace::protobuf`. Link millrace::protobuf.
#include <millrace/connectors/schema_registry/protobuf/protobuf.hpp>
