#pragma once

#include <optional>
#include <string>
#include <variant>

#include <millrace/dsl/read_model.hpp>
#include <millrace/dsl/stream.hpp>
#include <millrace/engine/operators/read_models/read_model_node.hpp>
#include <millrace/engine/operators/windows/nodes.hpp>

namespace millrace {

/// The options of `Results::to`.
template <class R, class K = std::string>
struct ResultOptions {
  /// Encodes the Kafka value. The default writes `{"key":…,"start":…,"end":…,"final":…,"value":…}`.
  Codec<WindowResult<K, R>> codec = json<WindowResult<K, R>>();
  /// Encodes the Kafka key. By default the key is `KEY@START`, so that compaction keeps every window, and KEY alone
  /// chooses the partition. With a codec of your own, the whole encoded key chooses the partition. For a retraction,
  /// the codec gets a result whose `value` is value-initialized.
  std::optional<Codec<WindowResult<K, R>>> key_codec;
};

/// The results `R` of a windowed aggregate. If `Final` is true, each window has exactly one result. Otherwise a window
/// may have early results before its final one, and the results can only be written to a topic or a read model.
template <class K, class R, bool Final>
class Results {
 public:
  explicit Results(const detail::Cursor& cursor) : cursor_(cursor) {}

  /// Keeps each final result available to queries, in the store and its changelog, until the watermark is `retention`
  /// past the end of its window.
  Results retain(Duration retention) const {
    detail::retain_results(*cursor_.graph, cursor_.edge, retention);
    return *this;
  }

  /// Allows these results to feed windows whose boundaries do not line up with theirs. Each result then counts wholly
  /// in the windows that hold its last millisecond. Without this call, such a topology is refused.
  Results assign_by_end() const {
    detail::assign_results_by_end(*cursor_.graph, cursor_.edge);
    return *this;
  }

  /// Writes the results to a topic. A retraction, which withdraws an early result, is written as a tombstone.
  void to(const std::string& topic, const ResultOptions<R, K>& options = {}) const {
    using Retraction = WindowResult<K, std::monostate>;
    const auto encode = [options, key_codec = default_codec<K>(), retraction_codec = json<Retraction>()](
                            const detail::Record& record, int input, detail::Encoded& out) {
      const auto& result = record.value_as<WindowResult<K, R>>();
      if (options.key_codec) {
        options.key_codec->write(result, out.key_form, out.key);
      } else {
        key_codec.write(result.key, Form::bytes, out.key);
        detail::append_window_start(result.start, out);
      }
      out.tombstone = input == 1;
      if (out.tombstone) {
        retraction_codec.write({result.key, result.start, result.end, false, {}}, Form::json, out.value);
      } else {
        options.codec.write(result, out.value_form, out.value);
      }
    };
    detail::add_sink(
        *cursor_.graph, {cursor_.edge, {cursor_.edge.from, 1}},
        {topic, !Final, {options.key_codec ? options.key_codec->format() : nullptr, options.codec.format()}}, encode);
  }

  /// Like `Table::into`, with one row for each key and window. The row's key is a `WindowKey<K>`, and its value is a
  /// `WindowValue<R>`. A retraction deletes the row.
  template <class Model>
  void into(const std::string& name, const Model& model) const {
    const auto rows = [&](int output) {
      return cursor_.graph->add_step(output == 0 ? "rows" : "deletes", {cursor_.edge.from, output},
                                     [output](const detail::Record& record, const detail::Outlet& outlet) {
                                       const auto& result = record.value_as<WindowResult<K, R>>();
                                       const WindowKey<K> key{result.key, result.start};
                                       const WindowValue<R> value{result.end, result.final, result.value};
                                       outlet.send({record.info, &key, output == 0 ? &value : nullptr});
                                     });
    };
    detail::add_read_model(*cursor_.graph, Final ? std::vector{rows(0)} : std::vector{rows(0), rows(1)},
                           {name, detail::object_type<WindowKey<K>>(), detail::object_type<WindowValue<R>>(),
                            detail::destination_of<WindowKey<K>, WindowValue<R>>(model)});
  }

  /// Returns the results as a stream, to filter, map or window again. A result's event time is the last millisecond of
  /// its window.
  [[nodiscard]] Stream<K, WindowResult<K, R>> to_stream() const {
    static_assert(Final, "only final results can feed further operators; drop emit_on_time() or emit_updates()");
    return Stream<K, WindowResult<K, R>>(cursor_);
  }

 private:
  detail::Cursor cursor_;
};

}  // namespace millrace
