#pragma once

#include <string>
#include <vector>

#include <millrace/codec/json/json_value.hpp>
#include <millrace/connectors/keyring/keyring.hpp>

/// Says which fields of an outbox's events are sealed, and whose they are.
struct EventSealing {
  [[nodiscard]] bool is_wanted() const { return !required.empty() || !optional.empty(); }

  /// Throws `SetupError` for a path that cannot be sealed.
  void check() const;

  /// Returns the event with its fields sealed. Throws `BadRecord` if a field might be left as plain text.
  [[nodiscard]] millrace::Json applied_to(millrace::Json event) const;

  std::vector<std::string> required;
  std::vector<std::string> optional;
  std::string subject_field = "aggregate_id";
  millrace::Keyring keys;
};
