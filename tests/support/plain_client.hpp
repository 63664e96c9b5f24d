#pragma once

#include <map>
#include <memory>
#include <string>

#include <librdkafka/rdkafka.h>

using ClientSettings = std::map<std::string, std::string>;

/// A silent librdkafka client that shares no code with the library under test.
using PlainClient = std::unique_ptr<rd_kafka_t, decltype(&rd_kafka_destroy)>;

PlainClient plain_client(rd_kafka_type_t type, const std::string& brokers, ClientSettings settings = {});

/// Returns settings with which a client abandons a dead or frozen broker about a second after the cluster does.
ClientSettings quick_failover();

/// Throws "cannot WHAT: cause" unless the code is a success.
void require_success(rd_kafka_resp_err_t code, const std::string& what);
