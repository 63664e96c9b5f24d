#pragma once

// `millrace::elasticsearch_index`. Link millrace::elasticsearch.
#include <millrace/connectors/elasticsearch/elasticsearch.hpp>
