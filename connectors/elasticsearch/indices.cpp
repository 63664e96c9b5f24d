#include <millrace/connectors/elasticsearch/indices.hpp>

#include <algorithm>
#include <random>
#include <tuple>

#include <fmt/format.h>

#include <millrace/codec/text/text.hpp>

namespace millrace::detail::elasticsearch {
namespace {

// An index's name may have 255 bytes, and an alias adds 40 to it.
constexpr std::size_t longest_name = 200;
constexpr std::size_t most_remembered_writers = 10'000;

// The versions are only read by their ids, so none of their fields is indexed.
constexpr std::string_view versions_definition =
    R"({"settings":{"index.hidden":true,"index.default_pipeline":"_none"},"mappings":{"dynamic":false}})";

std::string path_of(const std::string& index) { return '/' + http::escaped(index); }

bool is_index_name(std::string_view name) {
  const auto is_refused = [](unsigned char letter) { return letter <= ' ' || (letter >= 'A' && letter <= 'Z'); };
  return !name.empty() && name.size() <= longest_name && is_utf8(name) && name.find_first_of("-_+.") != 0 &&
         name.find_first_of(R"(\/*?"<>|,#:{})") == std::string_view::npos && std::ranges::none_of(name, is_refused);
}

}  // namespace

Indices::Indices(Cluster& cluster, std::string name, Json mappings)
    : cluster_(cluster), name_(std::move(name)), versions_(name_ + "_versions"), mappings_(std::move(mappings)) {
  if (is_index_name(name_)) return;
  throw SetupError(fmt::format(
      R"({} cannot name an index. Use 1 to {} bytes, start with a letter or a digit, and use no capitals, spaces or any of \/*?"<>|,#:{{}})",
      excerpt(name_), longest_name));
}

std::string Indices::alias_of(std::string_view writer) const { return fmt::format("{}_writer_{}", name_, writer); }

void Indices::create(const std::string& index, const Json& definition) {
  const Answer answer = cluster_.send("PUT", path_of(index), definition.dump());
  if (!answer.is_ok() && answer.text("error.type") != "resource_already_exists_exception")
    fail(fmt::format("create index '{}'", index), answer);
}

// Returns the answer that lists the index's aliases.
Answer Indices::find_or_create_index() {
  const auto find = [&] { return cluster_.send("GET", path_of(name_) + "/_alias"); };
  Answer found = find();
  if (found.status != 404) return found;
  if (is_empty(versions_)) create(name_, Json::object({{"mappings", mappings_}}));
  // If there are versions, another worker may have created the index just now.
  found = find();
  if (found.status != 404) return found;
  throw PermanentFailure(
      fmt::format("index '{}' is gone, and would come back with only a part of its rows. Delete '{}' too, and rebuild "
                  "it with replay --fill",
                  name_, versions_));
}

std::string Indices::add_writer() {
  const Answer found = find_or_create_index();
  if (!found.is_ok()) fail(fmt::format("describe index '{}'", name_), found);
  if (found.body.names().size() != 1 || found.body[0].find("aliases") == nullptr)
    throw PermanentFailure(fmt::format("'{}' must be an index, or an alias of one index", name_));
  if (cluster_.send("GET", path_of(versions_) + "/_alias").status == 404)
    create(versions_, Json::parse(versions_definition));

  // A process that starts removes the aliases that earlier ones have left. A worker that is still running loses its
  // alias too, and adds a new one.
  const bool is_first = std::exchange(concrete_, found.body.names().front()).empty();
  const std::string prefix = alias_of("");
  for (const std::string& alias : found.body[0]["aliases"].names()) {
    if (is_first && alias.starts_with(prefix)) fence(alias.substr(prefix.size()));
  }
  return add_alias();
}

std::string Indices::add_alias() {
  std::random_device random;
  std::string writer = fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
  const Json add = Json::object({{"index", concrete_}, {"alias", alias_of(writer)}, {"is_hidden", true}});
  // A second copy of this request could bring the alias back after it has been removed.
  const Answer added = cluster_.send_once(
      "POST", "/_aliases", Json::object({{"actions", Json::array({Json::object({{"add", add}})})}}).dump());
  if (!added.is_ok()) fail(fmt::format("add an alias to index '{}'", name_), added);
  if (added.text("acknowledged") != "true")
    throw Error(fmt::format("not all nodes of Elasticsearch have added an alias to index '{}'", name_));
  return writer;
}

Answer Indices::remove_alias(const std::string& writer) {
  Answer answer = cluster_.send("DELETE", path_of(concrete_) + "/_alias" + path_of(alias_of(writer)));
  const bool was_gone = answer.status == 404 && answer.text("error.type").ends_with("_not_found_exception");
  if (!was_gone && !answer.is_ok()) fail(fmt::format("remove an alias from index '{}'", name_), answer);
  return answer;
}

void Indices::fence(const std::string& writer) {
  if (fenced_.contains(writer)) return;
  const Answer answer = remove_alias(writer);
  if (answer.is_ok() && answer.text("acknowledged") != "true")
    throw Error(fmt::format("not all nodes of Elasticsearch have removed an alias from index '{}'", name_));
  // A 404 shows only that the master node lacks the alias. The earlier removal may not have reached the other nodes.
  // Nodes apply changes in order, so they have all applied it once they acknowledge any later change.
  if (!answer.is_ok() && answer.text("error.type") != "index_not_found_exception")
    std::ignore = remove_alias(add_alias());
  if (fenced_.size() == most_remembered_writers) fenced_.clear();
  fenced_.insert(writer);
}

bool Indices::has_writer(const std::string& writer) {
  const Answer answer = cluster_.send("GET", path_of(name_) + "/_alias");
  if (answer.status == 404) return false;
  if (!answer.is_ok()) fail(fmt::format("describe index '{}'", name_), answer);
  return answer.body.size() == 1 && std::ranges::count(answer.body[0]["aliases"].names(), alias_of(writer)) > 0;
}

bool Indices::is_empty(const std::string& index) {
  // A count misses the documents that have been written since the last refresh.
  Answer answer = cluster_.send("GET", path_of(index) + "/_refresh");
  if (answer.text("error.type") == "index_not_found_exception") return true;
  if (answer.is_ok() && answer.text("_shards.failed") == "0") answer = cluster_.send("GET", path_of(index) + "/_count");
  if (!answer.is_ok()) fail(fmt::format("count the documents of index '{}'", index), answer);
  if (answer.text("_shards.failed") != "0")
    throw Error(fmt::format("Elasticsearch cannot read all shards of index '{}'", index));
  return answer.text("count") == "0";
}

}  // namespace millrace::detail::elasticsearch
