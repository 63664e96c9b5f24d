#pragma once

// `millrace::protobuf`. Link millrace::protobuf.
#include <millrace/connectors/protobuf/protobuf.hpp>
