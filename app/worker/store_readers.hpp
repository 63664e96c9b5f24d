#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <typeindex>
#include <vector>

#include <millrace/dsl/records.hpp>
#include <millrace/engine/graph/operator.hpp>

// Typed queries of a `Service`'s stores. A query sees the committed state of the whole application: state that another
// worker holds is fetched from that worker's --http address.
//
// Readers are cheap to copy and safe to use from any thread. They must not outlive their service. A query throws
// `Unavailable` while a task that it needs is moving or does not answer, and `Error` if the store cannot answer that
// kind of query.
namespace millrace {

template <class V>
struct RowAnswer {
  std::optional<V> value;
  /// The watermark of the input that the answer reflects. Empty before the first watermark, and where nothing
  /// depends on event time.
  std::optional<Time> watermark;
};

/// Selects the windows that start in `[from, to)`. An empty bound sets no limit.
struct WindowRange {
  std::optional<Time> from;
  std::optional<Time> to;
};

/// One key's open windows, and its closed windows that the store still retains, which are marked as final. They are in
/// the order of time, and there are at most 2,000.
template <class K, class R>
struct KeyWindows {
  K key{};
  std::vector<WindowResult<K, R>> windows;
  /// Set if the key has more windows. Pass it as `WindowRange::from` to get them.
  std::optional<Time> next_from;
};

template <class K, class R>
struct WindowsAnswer : KeyWindows<K, R> {
  std::optional<Time> watermark;
};

template <class K>
struct PageOptions {
  /// Selects the keys that start with this text. The key, or its first member, must be a string.
  std::string prefix;
  /// The most keys on a page, up to 1,000. A page may have fewer keys, or none, and still not be the last page.
  int limit = 100;
  std::optional<K> after;
};

/// One page of a scan. Its rows are in the order of their keys.
template <class K, class Row>
struct Page {
  std::vector<Row> rows;
  /// Set if there may be more rows. Pass it as `PageOptions::after` to get them.
  std::optional<K> next;
  /// The lowest watermark among the tasks that answered.
  std::optional<Time> watermark;
  /// The tasks whose rows are missing from the page, each with the reason.
  std::map<std::string, std::string> missing;
};

namespace detail {

class Queries;
struct ReadableStore;

/// The part of a reader that does not depend on its types, so that it is compiled only once.
class UntypedReader {
 public:
  struct Query {
    /// Null for a scan.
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

  /// Is called with each row or window. `begins` is true for the first one of a key. `next_from` is that key's
  /// `KeyWindows::next_from`.
  using Visit = std::function<void(const Record&, bool begins, std::optional<Time> next_from)>;

  UntypedReader(Queries& queries, const std::string& store, std::type_index types);

  /// If there may be another page, `next` is called. It must return the object into which the page's `next` key is
  /// decoded.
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

/// Reads a stored table, an aggregate without a window, or a processor's store.
template <class K, class V>
class RowReader {
 public:
  explicit RowReader(const detail::UntypedReader& reader) : reader_(reader) {}

  /// With `at`, returns the row as it was at that event time. The table must then keep old versions, with `retain`.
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

/// Reads a windowed aggregate.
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

  /// Keys that have no window in the range are left out.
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
