#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <millrace/codec/json/json_value.hpp>
#include <millrace/codec/payload.hpp>
#include <millrace/codec/reflect/descriptor.hpp>

namespace millrace::detail {

/// What a file with typed columns can know about a format. Without any of this, such a file exchanges whole rows as
/// JSON.
struct FormatTraits {
  /// The format reads plain JSON into this struct, and also takes a `TypedRow` for it.
  const Type* reads = nullptr;
  /// In a file, the format writes a value as the plain JSON of this type.
  const Type* writes = nullptr;
  /// The format needs nothing of a record but the paths in its `columns`.
  bool reads_only_columns = false;
  /// The path of the field that is the event time, unchanged. It is empty if that is not known.
  std::string time_path;
};

/// The implementation of a `Codec`, with the value's type erased so that it is compiled only once. A format is
/// immutable, and any thread may use it.
class Format {
 public:
  explicit Format(std::vector<std::string> columns = {}) : columns_(std::move(columns)) {}
  Format(const Format&) = delete;
  Format& operator=(const Format&) = delete;
  virtual ~Format() = default;

  virtual void read(const Payload& payload, void* into) const = 0;
  virtual void write(const void* value, Form form, std::string& out) const = 0;
  [[nodiscard]] std::span<const std::string> columns() const { return columns_; }

  /// Returns false if the program's own code fills in the value, so that a struct's Hana declaration does not matter.
  [[nodiscard]] virtual bool reads_by_declaration() const { return true; }

  /// Returns true if a value is simply its bytes on the topic, so that reading and writing it changes nothing.
  [[nodiscard]] virtual bool is_raw() const { return false; }

  [[nodiscard]] virtual FormatTraits traits() const { return {}; }

 private:
  std::vector<std::string> columns_;
};

using SharedFormat = std::shared_ptr<const Format>;

[[nodiscard]] SharedFormat json_format(const Type& type);
[[nodiscard]] SharedFormat default_format(const Type& type);
[[nodiscard]] SharedFormat big_endian_format(const Type& integer);
[[nodiscard]] SharedFormat custom_format(std::function<void(const void*, std::string&)> encode,
                                         std::function<void(std::string_view, void*)> decode);
[[nodiscard]] SharedFormat dynamic_format(std::vector<std::string> columns,
                                          std::function<void(const Json&, const TextRules&, void*)> from,
                                          std::function<void(const void*, std::string&)> dump);

}  // namespace millrace::detail
