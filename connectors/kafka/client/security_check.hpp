#pragma once

#include <millrace/connectors/kafka/client/kafka_settings.hpp>

namespace millrace::detail::kafka {

/// Throws `SetupError` for the mistakes in TLS and SASL settings that librdkafka ignores, or reports obscurely.
void check_security_settings(const KafkaSettings& settings);

}  // namespace millrace::detail::kafka
