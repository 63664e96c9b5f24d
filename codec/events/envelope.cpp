#include <millrace/codec/events/envelope.hpp>

#include <millrace/codec/events/opened_event.hpp>

namespace millrace {

std::vector<Envelope> usual_envelopes() {
  const auto cloud_events = [](const std::string& prefix, const std::string& data) {
    return Envelope{.marker = prefix + "specversion",
                    .type = prefix + "type",
                    .id = prefix + "id",
                    .version = prefix + "dataversion",
                    .time = prefix + "time",
                    .time_is_optional = true,
                    .aggregate_id = prefix + "subject",
                    .data = data,
                    .source = prefix + "source",
                    .correlation_id = prefix + "correlationid",
                    .causation_id = prefix + "causationid"};
  };
  return {{.marker = "occurred_at",
           .id = "id",
           .version = "version",
           .time = "occurred_at",
           .aggregate_id = "aggregate_id",
           .data = "data",
           .source = "metadata.source",
           .correlation_id = "metadata.correlation_id",
           .causation_id = "metadata.causation_id",
           .user_id = "metadata.user_id"},
          cloud_events("header:ce_", ""),
          cloud_events("", "data"),
          {.type = "event_type",
           .id = "event_id",
           .version = "schema_version",
           .time = "occurred_at",
           .aggregate_id = "aggregate_id",
           .data = "payload",
           .source = "producer",
           .correlation_id = "correlation_id",
           .causation_id = "causation_id",
           .user_id = "user_id"}};
}

std::string detail::find_correlation_id(std::string_view value, const Headers& headers) {
  static const std::vector<Envelope> envelopes = usual_envelopes();
  const Payload payload{.bytes = value, .headers = &headers};
  const EventRecord record(payload);
  for (const Envelope& envelope : envelopes) {
    if (const std::optional<Json> found = record.find(envelope.correlation_id))
      return std::string(found->scalar_text());
  }
  return {};
}

}  // namespace millrace
