#pragma once

#include <map>
#include <memory>
#include <string>

#include <librdkafka/rdkafka.h>

using ClientSettings = std::map<std::string, std::string>;

/// A silent librdkafka client that shares no code with the library under test.
using PlainClient = std::unique_ptr<rd_kafka_t, decltype(&rd_kafka_destroy)>;

PlainClient plain_client(rd_kafka_type_t type, const std::string& brokers, ClientSettings settings = {});

/// Settings with which a client leaves a dead or frozen broker within about a second of the cluster's doing so.
ClientSettings quick_failover();

/// Throws unless it is no error.
void require_success(rd_kafka_resp_err_t code, const std::string& what);
