#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <millrace/codec/json/json_value.hpp>

namespace millrace::detail::avro {

/// The highest precision of a decimal.
inline constexpr int most_digits = 38;

/// One type within a parsed schema. Which members are used depends on `kind`. A union has the kind `choice`.
struct Node {
  enum class Kind {
    null,
    boolean,
    int32,
    int64,
    float32,
    float64,
    bytes,
    string,
    record,
    enumeration,
    array,
    map,
    choice,
    fixed
  };
  enum class Logical {
    none,
    decimal,
    date,
    timestamp,
    local_timestamp,
    /// A string that holds JSON.
    json,
  };

  struct Field {
    std::string name;
    std::vector<std::string> aliases;
    const Node* node = nullptr;
    std::optional<Json> default_value;
  };

  /// One part of a record that is being skipped.
  struct SkipStep {
    Kind kind;
    const Node* node;
  };

  [[nodiscard]] bool is_named() const {
    return kind == Kind::record || kind == Kind::enumeration || kind == Kind::fixed;
  }
  [[nodiscard]] bool is_time() const { return logical >= Logical::date && logical <= Logical::local_timestamp; }
  /// How many of `parts` are of this kind.
  [[nodiscard]] std::ptrdiff_t count(Kind wanted) const { return std::ranges::count(parts, wanted, &Node::kind); }
  /// Describes the type for a message, as in `long` or `record Order`.
  [[nodiscard]] std::string described() const;

  Kind kind = Kind::null;
  Logical logical = Logical::none;
  /// The name and the aliases have no namespaces, because resolution ignores namespaces.
  std::string name;
  std::vector<std::string> aliases;
  std::vector<Field> fields;
  std::vector<std::string> symbols;
  bool has_default_symbol = false;
  /// The element type of an array or a map, or the branches of a union.
  std::vector<const Node*> parts;
  /// The number of bytes in a `fixed`.
  std::size_t size = 0;
  int precision = 0;
  int scale = 0;
  /// The resolution of a timestamp.
  std::int64_t ticks_per_second = 1;
  std::string full_name;
  /// The logical type that Kafka Connect has recorded, such as `io.debezium.time.Date`.
  std::string connect_name;
  /// A record's fields, with the fields of small nested records inlined, so that one loop can skip them all.
  std::vector<SkipStep> skip_steps;
};

/// The types of a schema refer to each other by name, and may be recursive. This class parses a schema's text into
/// nodes that point at each other, and owns those nodes. It never changes after construction.
class Tree {
 public:
  /// `references` are schemas that define the names which `text` uses. Each must come after the schemas that it needs.
  /// Throws `BadRecord`.
  explicit Tree(std::string_view text, std::span<const std::string_view> references = {});
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;

  [[nodiscard]] const Node& root() const { return *root_; }

 private:
  const Node* parse(const Json& given, const std::string& space);
  const Node* parse_name(const std::string& name, const std::string& space);
  const Node* parse_union(const Json& given, const std::string& space);
  const Node* parse_named(Node::Kind kind, const Json& given, const std::string& space);
  void parse_fields(const Json& given, const std::string& space, Node& record);

  std::deque<Node> nodes_;
  std::map<std::string, const Node*> named_;
  const Node* root_ = nullptr;
};

/// The eight bytes by which Avro's single-object encoding names a schema.
[[nodiscard]] std::string fingerprint(const Node& root);

[[nodiscard]] std::string_view name_of(Node::Kind kind);
[[nodiscard]] bool is_name(std::string_view name);

/// Returns the member that has exactly this name, or null.
[[nodiscard]] const Json* member_of(const Json& object, std::string_view name);

}  // namespace millrace::detail::avro
