#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <millrace/engine/operators/read_models/destination.hpp>

namespace millrace {

/// The key and the value of a window's result in a read model.
template <class K>
struct WindowKey {
  BOOST_HANA_DEFINE_STRUCT(WindowKey, (K, key), (Time, window_start));
};
template <class R>
struct WindowValue {
  BOOST_HANA_DEFINE_STRUCT(WindowValue, (Time, window_end), (bool, final), (R, value));
};

/// A row's latest committed state.
template <class K, class V>
struct RowChange {
  K key;
  /// Empty for a delete.
  std::optional<V> value;
  /// Greater than that of any earlier change of this key.
  std::int64_t version = 0;
};

/// A store outside Kafka that `into` keeps up to date. It is called on a thread of its own, one call at a time, and may
/// block.
template <class K, class V>
class ReadModel {
 public:
  virtual ~ReadModel() = default;

  /// Applies each change whose version is above the last that it has applied for that key, a delete's included, and
  /// keeps the version in the same atomic step: after a crash, changes come again, and a zombie's come late. No key is
  /// there twice. What it throws has the call repeated for as long as it takes, but `PermanentFailure` stops the run.
  virtual void write(std::span<const RowChange<K, V>> changes) = 0;

  /// Whether it holds no rows and no versions. Only a replay asks, and stops if it throws.
  [[nodiscard]] virtual bool is_empty() = 0;
};

namespace detail {

template <class K, class V>
class TypedDestination final : public Destination {
 public:
  explicit TypedDestination(std::shared_ptr<ReadModel<K, V>> model) : model_(std::move(model)) {
    if (!model_) throw SetupError("into() is given a null read model");
  }

  void write(std::span<const Change> changes) override {
    std::vector<RowChange<K, V>> typed;
    for (const auto& [key, value, version] : changes) {
      typed.push_back({as<K>(key), std::nullopt, version});
      if (value != nullptr) typed.back().value.emplace(as<V>(value));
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
