#pragma once

#include <memory>
#include <string>

#include <millrace/connectors/kafka/network/connection_settings.hpp>

struct ssl_st;
struct ssl_ctx_st;

namespace millrace::detail::kafka {

using TlsContext = std::unique_ptr<ssl_ctx_st, void (*)(ssl_ctx_st*)>;

/// Loads the certificates and keys, and sets OpenSSL up to verify brokers as librdkafka does. Throws `SetupError`.
[[nodiscard]] TlsContext make_tls_context(const TlsSettings& settings);

/// Tells a new connection which host it is meant to reach. Throws `ConnectionError`.
void expect_host(ssl_st* connection, std::string host, const TlsSettings& settings);

/// After a failed handshake, returns why the broker's certificate was refused, or an empty string if it was not.
[[nodiscard]] std::string certificate_fault(const ssl_st* connection);

}  // namespace millrace::detail::kafka
