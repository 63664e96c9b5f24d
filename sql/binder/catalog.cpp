#include <millrace/sql/binder/catalog.hpp>

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/sql/functions/sealing.hpp>
#include <millrace/sql/tables/inference.hpp>
#include <millrace/sql/tables/options.hpp>

namespace millrace::detail::sql {
namespace {

// These settings tune Flink, and change no final result.
bool only_tunes(std::string_view key) {
  constexpr std::array prefixes{"table.exec.mini-batch.",
                                "table.exec.resource.",
                                "table.exec.sink.upsert-materialize",
                                "table.optimizer.",
                                "execution.checkpointing.",
                                "state.backend",
                                "parallelism.",
                                "pipeline.name",
                                "sql-client.",
                                "restart-strategy"};
  return std::ranges::any_of(prefixes, [&](const char* prefix) { return key.starts_with(prefix); });
}

std::optional<Duration> unless_zero(Duration duration) {
  return duration > Duration() ? std::optional(duration) : std::nullopt;
}

}  // namespace

Catalog::Catalog(const Deployment& deployment) : deployment_(deployment) {
  std::ignore = TextRules(deployment.text);  // This reports a wrong --time-zone.
  if (!deployment.text.time_zone.empty()) zone = zone_named(deployment.text.time_zone);
  if (deployment.keyring) define_sealing(functions, deployment.keyring);
}

void Catalog::check_new(const Name& name) const {
  if (tables_.contains(name.text) || views_.contains(name.text))
    name.at.fail(fmt::format("there is a table or a view named '{}' already", name.text));
}

void Catalog::check_own_index(const Table& table) const {
  const ElasticsearchOptions& search = table.search_index;
  for (const auto& [name, other] : tables_) {
    if (other->search_index.index != search.index ||
        std::ranges::find_first_of(search.hosts, other->search_index.hosts) == search.hosts.end())
      continue;
    table.name.at.fail(
        fmt::format("table '{}' has the index '{}' too, and the tables would overwrite each other's documents. Give "
                    "each its own 'index', or write one table with UNION ALL",
                    name, search.index));
  }
}

void Catalog::create_table(const CreateTable& statement) { add_table(declare_table(statement, *this, deployment_)); }

void Catalog::add_table(Table table) {
  check_new(table.name);
  check_own_index(table);
  const std::string name = table.name.text;
  tables_[name] = std::make_shared<Table>(std::move(table));
}

void Catalog::add_view(const Name& name, RelationPointer view) {
  check_new(name);
  views_[name.text] = std::move(view);
}

void Catalog::set(const Option& option) {
  const std::vector<std::string> known{"table.exec.state.ttl", "table.local-time-zone",
                                       "table.exec.source.idle-timeout"};
  const auto& [key, value] = option;
  if (key.text == known[0]) {
    time_to_live = unless_zero(parse_option_duration(value));
  } else if (key.text == known[1]) {
    if (!views_.empty() ||
        std::ranges::any_of(tables_, [](const auto& table) { return table.second->has_computed_columns(); }))
      key.at.fail("set the time zone before any view or computed column is declared");
    try {
      zone = zone_named(value.text);
    } catch (const Error& error) {
      value.at.fail(error.what());
    }
  } else if (key.text == known[2]) {
    idle_timeout = parse_option_duration(value);
  } else if (key.text == "table.exec.source.cdc-events-duplicate") {
    expects_repeated_changes_ = loosely_equal(value.text, "true");
  } else if (key.text == "execution.runtime-mode") {
    if (!loosely_equal(value.text, "streaming"))
      value.at.refuse("a mode other than 'streaming'",
                      "use the command replay, with --max-delay if rows are out of order");
  } else if (!only_tunes(key.text)) {
    key.at.fail(fmt::format("the setting {} is not supported{}", excerpt(key.text), suggest(key.text, known)));
  }
}

RelationPointer Catalog::find(const Name& name, std::vector<std::string> others) const {
  if (views_.contains(name.text)) return views_.at(name.text);
  if (const auto table = tables_.find(name.text); table != tables_.end()) {
    if (expects_repeated_changes_ && table->second->is_updated() && table->second->primary_key.empty())
      name.at.fail("'table.exec.source.cdc-events-duplicate' needs this table to have a PRIMARY KEY");
    return make_scan(name.at, table->second);
  }
  for (const auto& [each, view] : views_) others.push_back(each);
  for (const auto& [each, table] : tables_) others.push_back(each);
  name.at.fail(fmt::format("there is no table '{}'{}", name.text,
                           others.empty() ? "; declare it with CREATE TABLE, or give a file's path in 'single quotes'"
                                          : suggest(name.text, others)));
}

const Table& Catalog::table_to_write(const Name& name) const {
  std::ignore = find(name);
  if (views_.contains(name.text) || tables_.at(name.text)->stream)
    name.at.fail("only a table of CREATE TABLE can be written");
  return *tables_.at(name.text);
}

RelationPointer Catalog::find_file(const Name& path, const std::string& time_name) {
  if (!files_.contains(path.text)) {
    if (!deployment_.may_read_files)
      path.at.fail("only the commands replay and bench of the program millrace read a file by its path");
    Table table{.name = path,
                .max_delay = unlimited,
                .connector = Connector::filesystem,
                .path = path.text,
                .is_inferred = true};
    std::string topic = as_topic_name(std::filesystem::path(path.text).stem());
    const auto has_topic = [&](const auto& other) { return other.second->topics.front() == topic; };
    while (topic.empty() || topic.starts_with('.') || std::ranges::any_of(files_, has_topic) ||
           std::ranges::any_of(tables_, has_topic))
      topic.insert(0, "file-");
    table.topics = {topic};
    infer_columns(table, time_name, deployment_);
    files_[path.text] = std::make_shared<Table>(std::move(table));
  }
  return make_scan(path.at, files_.at(path.text));
}

void Catalog::note_whole_uses(WholeUses uses) {
  for (const auto& [path, table] : files_) table->used_whole.merge(uses[table.get()]);
}

}  // namespace millrace::detail::sql
