#include <millrace/app/http/store_routes.hpp>

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include <millrace/app/cli/flag_values.hpp>
#include <millrace/app/http/as_json.hpp>
#include <millrace/codec/binary/ordered.hpp>
#include <millrace/codec/reflect/values.hpp>
#include <millrace/codec/text/scalar_reader.hpp>
#include <millrace/codec/text/text.hpp>
#include <millrace/engine/io/clock.hpp>

namespace millrace::detail {
namespace {

constexpr std::int32_t usual_page = 100;

// An optional key is written as the value that it holds. Empty text stands for an empty optional.
Bytes key_from_text(const ReadableStore& store, std::string_view text) {
  static const TextRules rules({.time_format = "epoch-millis"});
  const Type& type = store.keys().layout();
  const Scratch key(store.keys());
  try {
    if (type.kind != Kind::optional) {
      read_text(type, text, rules, key.get());
    } else if (!text.empty()) {
      read_text(*type.element, text, rules, type.choice->select(key.get(), 1));
    }
  } catch (const BadRecord& bad) {
    throw BadQuery(fmt::format("{} is no key of store '{}', whose keys are {}: {}", excerpt(text), store.name(),
                               signature(type), bad.what()));
  }
  Bytes bytes;
  append_ordered(type, key.get(), bytes.data);
  return bytes;
}

std::string key_as_json(const ReadableStore& store, const Bytes& bytes) {
  const Scratch key(store.keys());
  read_ordered(store.keys().layout(), bytes.data, key.get());
  std::string json;
  append_json(store.keys().layout(), key.get(), json);
  return json;
}

std::optional<std::int64_t> time_in(const Target& target, const std::string& name) {
  std::optional<std::string> text = target.parameter(name);
  if (!text) return std::nullopt;
  std::int64_t milliseconds = 0;
  const auto [end, error] = std::from_chars(text->data(), text->data() + text->size(), milliseconds);
  if (error == std::errc() && end == text->data() + text->size()) return milliseconds;
  // The '+' of an offset, left unescaped, has become a space.
  if (const std::size_t space = text->rfind(' '); space != std::string::npos && space > 10) (*text)[space] = '+';
  try {
    return millis(parse_moment(*text, SystemClock().now()));
  } catch (const SetupError& fault) {
    throw BadQuery(fmt::format("{}: {}; or epoch milliseconds", name, fault.what()));
  }
}

const ReadableStore& store_in(const Queries& queries, const Target& target) {
  const ReadableStore& store = find_store(queries.stores(), target.segment(1));
  if (store.values() != nullptr) return store;
  throw BadQuery(fmt::format("the results of store '{}' have no codec, and so no JSON", store.name()));
}

// Appends the JSON members for one key, without the enclosing braces.
void append_holding(const ReadableStore& store, const StoreQuery& question, const KeyResult& holding,
                    std::string& out) {
  out += fmt::format(R"("key":{},"partition":{},)", key_as_json(store, holding.key), holding.partition);
  out += store.has_windows() ? R"("windows":[)" : R"("value":)";
  store.present(question, holding, [&](const Record& record) {
    append_json(*store.values(), record.value, out);
    out += ',';
  });
  if (out.back() == ',') out.pop_back();
  if (store.has_windows()) out += ']';
  if (holding.next_from) out += R"(,"next_from":)" + as_json(time_at(*holding.next_from));
}

StoreQuery page_question(const ReadableStore& store, const Target& target) {
  StoreQuery question{
      .store = store.name(), .limit = usual_page, .from = time_in(target, "from"), .to = time_in(target, "to")};
  if (const std::optional<std::string> limit = target.parameter("limit")) {
    const char* end = limit->data() + limit->size();
    const auto read = std::from_chars(limit->data(), end, question.limit);
    if (read.ec != std::errc() || read.ptr != end) question.limit = 0;
  }
  question.prefix = store.prefix_for(target.parameter("prefix").value_or(""));
  if (const std::optional<std::string> after = target.parameter("after")) question.after = key_from_text(store, *after);
  if (const std::optional<std::string> cursor = target.parameter("cursor")) {
    try {
      read_base64(*cursor, question.after.emplace().data);
    } catch (const BadRecord&) {
      throw BadQuery("cursor is not one that a page has given");
    }
  }
  return question;
}

// Returns the path of the next page. It uses `cursor` rather than `after`, because not every key can be written as text
// and read back.
std::string next_page(const Target& target, const StoreQuery& question, const Bytes& last) {
  std::string cursor;
  append_base64(last.data.substr(0, longest_query_key), cursor);
  std::string next = fmt::format("/stores/{}?limit={}", question.store, question.limit);
  if (const auto prefix = target.parameter("prefix")) next += "&prefix=" + http::escaped(*prefix);
  if (question.from) next += fmt::format("&from={}", *question.from);
  if (question.to) next += fmt::format("&to={}", *question.to);
  return next + "&cursor=" + http::escaped(cursor);
}

void add_remaining_windows(Queries& queries, const ReadableStore& store, StoreQuery question, KeyResult& holding) {
  question.key = holding.key;
  while (holding.next_from && holding.key.data.size() <= longest_query_key) {
    question.from = std::exchange(holding.next_from, std::nullopt);
    for (KeyResult& rest : queries.ask(store, question, Urgency::none).share.holdings) {
      std::ranges::move(rest.cells, std::back_inserter(holding.cells));
      holding.next_from = rest.next_from;
    }
  }
}

}  // namespace

std::vector<StoreListing> list_stores(const Queries& queries) {
  std::vector<StoreListing> all;
  for (const ReadableStore& store : queries.stores()) {
    const StoreDescription* retains = store.has_windows() ? store.description : store.versions;
    StoreListing& listing = all.emplace_back(store.name(), store.has_windows() ? "windows" : "rows",
                                             signature(store.keys().layout()), store.description->summary);
    if (retains != nullptr && retains->retention) listing.retention_ms = retains->retention->count();
  }
  return all;
}

http::Response read_key(Queries& queries, const Target& target, Urgency urgency) {
  const ReadableStore& store = store_in(queries, target);
  target.allow({"from", "to", "at"});
  const StoreQuery question{.store = store.name(),
                            .key = key_from_text(store, target.segment(3)),
                            .limit = 1,
                            .from = time_in(target, "from"),
                            .to = time_in(target, "to"),
                            .at = time_in(target, "at")};
  const CombinedResult found = queries.ask(store, question, urgency);
  std::string json = fmt::format(R"({{"store":"{}","watermark":{},)", store.name(), as_json(found.watermark()));
  if (!found.share.holdings.empty()) {
    append_holding(store, question, found.share.holdings.front(), json);
    return http::json(json + '}');
  }
  const std::string cause =
      fmt::format("store '{}' has {} key {}{}", store.name(), store.has_windows() ? "no window of" : "no",
                  excerpt(target.segment(3)), question.at || question.from || question.to ? " for that time" : "");
  const bool forgets = store.has_windows() && !store.description->retention;
  http::Response absence = http::json(
      json + R"("error":)" + as_json(cause + (forgets ? "; without retain, it keeps only open ones" : "")) + '}');
  absence.status = 404;
  return absence;
}

http::Response read_page(Queries& queries, const Target& target, Urgency urgency) {
  const ReadableStore& store = store_in(queries, target);
  target.allow({"prefix", "limit", "after", "cursor", "from", "to"});
  const StoreQuery question = page_question(store, target);
  CombinedResult found = queries.ask(store, question, urgency);
  std::string json = fmt::format(R"({{"store":"{}","watermark":{},"rows":[)", store.name(), as_json(found.watermark()));
  for (KeyResult& holding : found.share.holdings) {
    if (urgency == Urgency::none) add_remaining_windows(queries, store, question, holding);
    append_holding(store, question, holding, json += json.back() == '[' ? "{" : ",{");
    json += '}';
  }
  const std::optional<Bytes>& last = found.share.stopped_at;
  json += fmt::format(R"(],"next":{},"missing":{}}})", last ? as_json(next_page(target, question, *last)) : "null",
                      as_json(found.missing));
  return http::json(std::move(json));
}

}  // namespace millrace::detail
