#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <millrace/engine/operators/read_models/destination.hpp>

namespace millrace {

/// The key of a window's row in a read model.
template <class K>
struct WindowKey {
  BOOST_HANA_DEFINE_STRUCT(WindowKey, (K, key), (Time, window_start));
};
/// The value of a window's row in a read model.
template <class R>
struct WindowValue {
  BOOST_HANA_DEFINE_STRUCT(WindowValue, (Time, window_end), (bool, final), (R, value));
};

/// The latest committed state of one row, as `ReadModel::write` gets it.
template <class K, class V>
struct RowChange {
  K key;
  /// Empty if the row has been deleted.
  std::optional<V> value;
  /// Greater than the version of every earlier change to this key.
  std::int64_t version = 0;
};

/// Implement this interface to keep a table, or the results of windows, up to date in a database outside Kafka, and
/// pass it to `into`. Its functions are called on a separate thread, one call at a time, and may block.
template <class K, class V>
class ReadModel {
 public:
  virtual ~ReadModel() = default;

  /// Applies a batch of changes, in which no key appears twice.
  ///
  /// Changes are repeated after a crash, and a worker that has lost its task may still send old ones. So apply a change
  /// only if its version is above the last version applied for that key, and save the version in the same atomic step.
  /// Keep the versions of deleted rows too.
  ///
  /// If this throws, the call is retried until it succeeds. Throw `PermanentFailure` to stop the run instead.
  virtual void write(std::span<const RowChange<K, V>> changes) = 0;

  /// Returns true if the model holds no rows and no versions. Only a replay calls this, and the replay stops if it
  /// throws.
  [[nodiscard]] virtual bool is_empty() = 0;
};

namespace detail {

/// Adapts a user's `ReadModel` to the engine's untyped `Destination`.
template <class K, class V>
class TypedDestination final : public Destination {
 public:
  explicit TypedDestination(std::shared_ptr<ReadModel<K, V>> model) : model_(std::move(model)) {
    if (!model_) throw SetupError("into() is given a null read model");
  }

  void write(std::span<const Change> changes) override {
    std::vector<RowChange<K, V>> typed;
    for (const Change& change : changes) {
      typed.push_back({as<K>(change.key), std::nullopt, change.version});
      if (change.value != nullptr) typed.back().value.emplace(as<V>(change.value));
    }
    model_->write(typed);
  }
  [[nodiscard]] bool is_empty() override { return model_->is_empty(); }

 private:
  std::shared_ptr<ReadModel<K, V>> model_;
};

template <class K, class V, class Model>
std::shared_ptr<Destination> destination_of(const Model& model) {
  if constexpr (std::is_same_v<Model, AnyReadModel>) {
    return model(type_of<K>(), type_of<V>());
  } else {
    static_assert(
        std::is_convertible_v<Model, std::shared_ptr<ReadModel<K, V>>>,
        "into() needs a shared_ptr to a ReadModel of these keys and values; for windows, of WindowKey and WindowValue");
    return std::make_shared<TypedDestination<K, V>>(model);
  }
}

}  // namespace detail
}  // namespace millrace
