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

/// Of a decimal.
inline constexpr int most_digits = 38;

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

  /// A part of a value that is passed over.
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
  /// For messages: `long`, `record Order`.
  [[nodiscard]] std::string described() const;

  Kind kind = Kind::null;
  Logical logical = Logical::none;
  /// Without their namespaces, which resolution does not go by.
  std::string name;
  std::vector<std::string> aliases;
  std::vector<Field> fields;
  std::vector<std::string> symbols;
  bool has_default_symbol = false;
  /// An array's or a map's one, or a union's branches.
  std::vector<const Node*> parts;
  /// Of a fixed.
  std::size_t size = 0;
  int precision = 0;
  int scale = 0;
  /// Of a timestamp.
  std::int64_t ticks_per_second = 1;
  std::string full_name;
  /// The logical type that Kafka Connect has noted, such as `io.debezium.time.Date`.
  std::string connect_name;
  /// Of a record: its fields, with those of small records in their place, so that one loop passes over them all.
  std::vector<SkipStep> skip_steps;
};

/// A parsed schema. It never changes.
class Tree {
 public:
  /// `references` define the names that it uses, each after those that it needs. Throws `BadRecord`.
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

/// The member of exactly that name, or null.
[[nodiscard]] const Json* member_of(const Json& object, std::string_view name);

}  // namespace millrace::detail::avro
