#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <typeindex>
#include <vector>

#include <millrace/dsl/records.hpp>
#include <millrace/engine/graph/operator.hpp>

// Typed queries of a `Service`'s stores. They give committed state of the whole application: what another worker has is
// fetched from its --http address.
//
// Readers are cheap to copy, safe from any thread, and must not outlive their service. A call throws `Unavailable`
// while a task that it needs moves or does not answer, and `Error` for a query that the store cannot answer.
namespace millrace {

template <class V>
struct RowAnswer {
  std::optional<V> value;
  /// Of the input that the answer reflects. Empty before the first, and where nothing goes by event time.
  std::optional<Time> watermark;
};

/// The windows that start in `[from, to)`. An empty bound is none.
struct WindowRange {
  std::optional<Time> from;
  std::optional<Time> to;
};

/// One key's open windows, and as final those that are retained; the earliest first, and 2,000 at most.
template <class K, class R>
struct KeyWindows {
  K key{};
  std::vector<WindowResult<K, R>> windows;
  /// If there are more: the `from` that gives them.
  std::optional<Time> next_from;
};

template <class K, class R>
struct WindowsAnswer : KeyWindows<K, R> {
  std::optional<Time> watermark;
};

template <class K>
struct PageOptions {
  /// Of a key that is a string, or whose first member is.
  std::string prefix;
  /// In keys, up to 1,000. A page may have fewer, or none, and still not be the last.
  int limit = 100;
  std::optional<K> after;
};

/// Rows in the order of their keys.
template <class K, class Row>
struct Page {
  std::vector<Row> rows;
  /// If there may be more: the `after` that gives them.
  std::optional<K> next;
  /// The lowest of the tasks'.
  std::optional<Time> watermark;
  /// The tasks whose rows it lacks, each with the reason.
  std::map<std::string, std::string> missing;
};

namespace detail {

class Queries;
struct ReadableStore;

/// A reader without its types.
class UntypedReader {
 public:
  struct Query {
    /// Null for a page.
    const void* key = nullptr;
    std::string prefix;
    int limit = 1;
    const void* after = nullptr;
    WindowRange range;
    std::optional<Time> at;
  };

  struct Outcome {
    std::optional<Time> watermark;
    std::map<std::string, std::string> missing;
  };

  /// Is given each row or window. For a key's first, `begins` is set, and `next_from` is the key's.
  using Visit = std::function<void(const Record&, bool begins, std::optional<Time> next_from)>;

  UntypedReader(Queries& queries, const std::string& store, std::type_index types);

  /// `next` gives the place for a page's next key, if there is one.
  Outcome ask(const Query& query, const Visit& visit, const std::function<void*()>& next = {}) const;

 private:
  Queries* queries_;
  const ReadableStore* store_;
};

template <class K, class Row>
Page<K, Row> scan(const UntypedReader& reader, const PageOptions<K>& options, WindowRange range, const auto& add) {
  Page<K, Row> page;
  UntypedReader::Outcome outcome = reader.ask(
      {nullptr, options.prefix, options.limit, options.after ? &*options.after : nullptr, range},
      [&](const Record& record, bool begins, std::optional<Time> next_from) {
        add(page.rows, record, begins, next_from);
      },
      [&] { return &page.next.emplace(); });
  page.watermark = outcome.watermark;
  page.missing = std::move(outcome.missing);
  return page;
}

}  // namespace detail

/// Of a stored table, an aggregate without a window, or a processor's store.
template <class K, class V>
class RowReader {
 public:
  explicit RowReader(const detail::UntypedReader& reader) : reader_(reader) {}

  /// With `at`, the row as it was at that event time, which needs the table's `retain`.
  [[nodiscard]] RowAnswer<V> get(const K& key, std::optional<Time> at = std::nullopt) const {
    RowAnswer<V> answer;
    const auto take = [&](const detail::Record& row, bool, std::optional<Time>) { answer.value = row.value_as<V>(); };
    answer.watermark = reader_.ask({.key = &key, .at = at}, take).watermark;
    return answer;
  }

  [[nodiscard]] Page<K, KeyValue<K, V>> scan(const PageOptions<K>& options = {}) const {
    const auto add = [](auto& rows, const detail::Record& row, bool, std::optional<Time>) {
      rows.push_back({row.key_as<K>(), row.value_as<V>()});
    };
    return detail::scan<K, KeyValue<K, V>>(reader_, options, {}, add);
  }

 private:
  detail::UntypedReader reader_;
};

/// Of an aggregate in windows.
template <class K, class R>
class WindowReader {
 public:
  explicit WindowReader(const detail::UntypedReader& reader) : reader_(reader) {}

  [[nodiscard]] WindowsAnswer<K, R> get(const K& key, WindowRange range = {}) const {
    WindowsAnswer<K, R> answer{{key}};
    const auto take = [&](const detail::Record& window, bool, std::optional<Time> next_from) {
      answer.windows.push_back(window.value_as<WindowResult<K, R>>());
      answer.next_from = next_from;
    };
    answer.watermark = reader_.ask({.key = &key, .range = range}, take).watermark;
    return answer;
  }

  /// It leaves out the keys that have no window in the range.
  [[nodiscard]] Page<K, KeyWindows<K, R>> scan(const PageOptions<K>& options = {}, WindowRange range = {}) const {
    const auto add = [](auto& rows, const detail::Record& window, bool begins, std::optional<Time> next_from) {
      if (begins) rows.push_back({window.key_as<K>(), {}, next_from});
      rows.back().windows.push_back(window.value_as<WindowResult<K, R>>());
    };
    return detail::scan<K, KeyWindows<K, R>>(reader_, options, range, add);
  }

 private:
  detail::UntypedReader reader_;
};

}  // namespace millrace
