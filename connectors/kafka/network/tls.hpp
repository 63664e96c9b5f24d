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

/// Call this after the handshake. Throws `AuthenticationError` if the broker's certificate was refused, or if the
/// handshake has succeeded without one, as an anonymous cipher suite allows.
void check_certificate(const ssl_st* connection, bool has_succeeded);

}  // namespace millrace::detail::kafka
