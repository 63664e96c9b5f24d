#pragma once

#include <string>

#include <millrace/codec/format.hpp>

namespace millrace {

/// The operation of a `Change`. A `tombstone` is a schema wrapper with a null payload, and a source treats it as a null
/// value.
enum class ChangeKind { create, snapshot, update, remove, truncate, tombstone };

namespace detail {

/// Reads the JSON of Kafka Connect's converter, whose schema says how to read dates, times and decimals.
class ConnectFormat : public Format {
 public:
  /// Reads a record, using the schema in its wrapper if it has one.
  void read(const Payload& payload, void* into) const final;

  /// Reads a value whose schema comes from elsewhere. `schema` may be null.
  virtual void read_with(const Json& value, const Json* schema, const Payload& payload, void* into) const = 0;
};

/// Returns the format for `change`, which must describe a `Change<Row>`.
[[nodiscard]] SharedFormat change_format(const Type& change);
[[nodiscard]] SharedFormat change_key_format(const Type& key);

/// Returns text that identifies a database row by its Kafka key. It is the same for every version of the key's schema.
[[nodiscard]] std::string identity_of_key(const Payload& key);

/// Copies the columns of a Kafka key into the matching members of a row. Returns false if no column matches, or if the
/// row is not a struct. Throws `BadRecord` if a column does not fit its member.
bool read_key_columns(const Type& row, const Payload& key, void* into);

}  // namespace detail
}  // namespace millrace
