#include <millrace/connectors/schema_registry/avro/compatibility.hpp>

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <millrace/core/error.hpp>

namespace millrace::detail::avro {
namespace {

bool is_promotion(Node::Kind from, Node::Kind to) {
  using enum Node::Kind;
  return (from >= int32 && from < to && to <= float64) || (from == string && to == bytes) ||
         (from == bytes && to == string);
}

bool is_same_sort(const Node& reader, const Node& writer) {
  return reader.kind == writer.kind &&
         (reader.name == writer.name || std::ranges::count(reader.aliases, writer.name) > 0);
}

// Scores how well a branch of the reader's union matches. The full name scores highest, because a union may have
// records of the same name from several namespaces.
int likeness(const Node& branch, const Node& writer) {
  if (is_same_sort(branch, writer)) return branch.full_name == writer.full_name ? 3 : 2;
  return is_promotion(writer.kind, branch.kind) ? 1 : 0;
}

class Comparison {
 public:
  void compare(const Node& reader, const Node& writer, const std::string& path, int depth) {
    if (depth > 4 * max_nesting) return fault(path, "it is nested too deeply to be compared");
    if (writer.kind == Node::Kind::choice) {
      for (const Node* branch : writer.parts) compare(reader, *branch, path, depth + 1);
    } else if (reader.kind == Node::Kind::choice) {
      const auto branch =
          std::ranges::max_element(reader.parts, {}, [&](const Node* each) { return likeness(*each, writer); });
      if (branch == reader.parts.end() || likeness(**branch, writer) == 0)
        return fault(path, fmt::format("the reader's union lacks {}", writer.described()));
      compare(**branch, writer, path, depth + 1);
    } else if (!is_same_sort(reader, writer) ? !is_promotion(writer.kind, reader.kind)
                                             : changes_meaning(reader, writer)) {
      fault(path, fmt::format("{} cannot be read as {}", writer.described(), reader.described()));
    } else if (compared_.emplace(&reader, &writer).second) {
      compare_parts(reader, writer, path, depth + 1);
    }
  }

  std::vector<std::string> faults;

 private:
  static bool changes_meaning(const Node& reader, const Node& writer) {
    return reader.logical != Node::Logical::none && writer.logical != Node::Logical::none &&
           reader.described() != writer.described();
  }

  void fault(const std::string& path, const std::string& cause) {
    faults.push_back(path.empty() ? cause : fmt::format("field '{}': {}", path, cause));
  }

  void compare_parts(const Node& reader, const Node& writer, const std::string& path, int depth) {
    if (reader.size != writer.size) fault(path, fmt::format("{} bytes cannot be read as {}", writer.size, reader.size));
    if (!reader.parts.empty()) compare(*reader.parts.front(), *writer.parts.front(), path + "[]", depth);
    const std::set<std::string_view> symbols(reader.symbols.begin(), reader.symbols.end());
    for (const std::string& symbol : writer.symbols) {
      if (!reader.has_default_symbol && !symbols.contains(symbol))
        fault(path, fmt::format("the reader's enum lacks {}", symbol));
    }
    std::map<std::string_view, const Node*> written;
    for (const Node::Field& field : writer.fields) written[field.name] = field.node;
    for (const Node::Field& field : reader.fields) {
      const std::string inner = (path.empty() ? "" : path + '.') + field.name;
      auto source = written.find(field.name);
      for (auto alias = field.aliases.begin(); source == written.end() && alias != field.aliases.end(); ++alias)
        source = written.find(*alias);
      if (source != written.end()) {
        compare(*field.node, *source->second, inner, depth);
      } else if (!field.default_value) {
        fault(inner, "the writer lacks it, and the reader has no default");
      }
    }
  }

  std::set<std::pair<const Node*, const Node*>> compared_;
};

}  // namespace

std::vector<std::string> reading_faults(const Node& reader, const Node& writer) {
  Comparison comparison;
  comparison.compare(reader, writer, "", 0);
  return std::move(comparison.faults);
}

}  // namespace millrace::detail::avro
