#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>

#include <millrace/dsl/collection_stores.hpp>
#include <millrace/dsl/stores.hpp>
#include <millrace/dsl/stream.hpp>

namespace millrace {

/// Identifies one of a processor's stores. Capture it by value in a callback, and use `context[handle]` to get the
/// store.
template <class Store>
struct StoreHandle {
  /// For the library's own use.
  const detail::ProcessorDefinition* owner;
  std::size_t number;
};

/// One of a processor's outputs. Callbacks write to it with `Context::send`, and further operators read it as a stream.
/// If `T` is a `KeyValue`, it sets the key of each record.
template <class K, class T>
class Output : public Stream<typename detail::Mapped<K, T>::Key, typename detail::Mapped<K, T>::Value> {
 public:
  Output(const detail::Cursor& cursor, const detail::ProcessorDefinition* owner, int number)
      : Output::Stream(cursor), owner_(owner), number_(number) {}

 private:
  template <class>
  friend class Context;

  const detail::ProcessorDefinition* owner_;
  int number_;
};

/// Gives a processor's callback its record or timer, and access to the processor's stores, outputs and timers. It is
/// valid only during the callback.
template <class K>
class Context {
 public:
  Context(detail::ProcessorCall& call, const detail::ProcessorDefinition* owner) : call_(call), owner_(owner) {}

  /// These return the key, the event time and the metadata of the current record or timer.
  [[nodiscard]] const K& key() const { return call_.record().key_as<K>(); }
  [[nodiscard]] Time time() const { return info().time; }
  [[nodiscard]] const RecordInfo& info() const { return call_.record().info; }
  /// Returns the wall-clock time.
  [[nodiscard]] Time now() const { return call_.now(); }

  /// Returns the store for this handle. Throws `Error` if the handle belongs to another processor.
  template <class Store>
  [[nodiscard]] Store operator[](const StoreHandle<Store>& handle) const {
    check(handle.owner);
    return Store(call_, handle.number);
  }

  /// Sends a value to one of the processor's outputs. The new record has the key, the time and the headers of the
  /// current record.
  template <class T>
  void send(const Output<K, T>& output, const std::type_identity_t<T>& value) const {
    check(output.owner_);
    call_.send(output.number_, &value);
  }

  /// This overload fails to compile on purpose, because the output would drop the value's fraction or its high bits.
  template <class T, class Wider>
    requires(detail::Narrows<Wider, T> &&
             !(std::is_integral_v<Wider> && sizeof(Wider) <= std::max(sizeof(T), sizeof(int))))
  void send(const Output<K, T>& /*output*/, const Wider& /*value*/) const {
    detail::refuse_narrowed_result<Wider, T>();
  }

  /// Schedules a call of `on_timer` for the current key, once the watermark has passed `time`. A key has at most one
  /// timer for each time.
  void set_timer(Time time) const { call_.set_timer(Kind::event_time, time, false); }
  /// Cancels the current key's timer for `time`, if there is one.
  void cancel_timer(Time time) const { call_.set_timer(Kind::event_time, time, true); }

  /// Schedules a call of `on_wall_timer` for the current key, once the wall clock has reached `time`.
  void set_wall_timer(Time time) const { call_.set_timer(Kind::wall_clock, time, false); }
  /// Cancels the current key's wall-clock timer for `time`, if there is one.
  void cancel_wall_timer(Time time) const { call_.set_timer(Kind::wall_clock, time, true); }

 private:
  using Kind = detail::ProcessorCall::TimerKind;

  void check(const detail::ProcessorDefinition* owner) const {
    if (owner != owner_) throw Error("a processor has used a store or an output of another");
  }

  detail::ProcessorCall& call_;
  const detail::ProcessorDefinition* owner_;
};

/// Lets you write a stateful operator for logic that the built-in operators do not cover. Get one from
/// `Stream::processor`, declare its stores and outputs, and then set its callbacks.
///
/// Everything that a callback does through its `Context` is committed together with the input, exactly once. All
/// threads share the callbacks, so keep state in stores, and capture handles by value.
///
/// A processor that has `on_timer`, or a store whose entries expire, gets each key's records and timers in time order.
template <class K, class V>
class Processor {
 public:
  Processor(const detail::Cursor& input, const std::string& name)
      : definition_(std::make_shared<detail::ProcessorDefinition>(
            detail::ProcessorDefinition{detail::object_type<K>(), detail::object_type<V>()})),
        cursor_(input.at(detail::add_user_processor(*input.graph, input.by_key<K, V>(name), name, definition_),
                         {.by_key = input.arrival.by_key})) {}

  /// Declares a key-value store. With a `ttl`, an entry is deleted when it has not been changed for that long in event
  /// time.
  template <class Value, class Key = K>
  [[nodiscard]] StoreHandle<KeyValueStore<Key, Value>> store(const std::string& name,
                                                             std::optional<Duration> ttl = {}) const {
    return add_store<KeyValueStore<Key, Value>, Key, Value>(name, {"key-value-store", "a key-value store"}, ttl);
  }

  /// Declares a store of values by key and time. An entry is deleted `retention` after its time.
  template <class Value, class Key = K>
  [[nodiscard]] StoreHandle<WindowStore<Key, Value>> window_store(const std::string& name, Duration retention) const {
    using Store = WindowStore<Key, Value>;
    return add_store<Store, typename Store::Key, Value>(name, {"window-store", "a window store"}, retention,
                                                        ", where Key is a std::pair of the key and a Time");
  }

  /// Declares a store of values by key and time span. An entry is deleted `retention` after the end of its span.
  template <class Value, class Key = K>
  [[nodiscard]] StoreHandle<SessionStore<Key, Value>> session_store(const std::string& name, Duration retention) const {
    using Store = SessionStore<Key, Value>;
    return add_store<Store, typename Store::Key, Value>(name, {"session-store", "a session store"}, retention);
  }

  /// Declares a store with a list of values for each key.
  template <class Value, class Key = K>
  [[nodiscard]] StoreHandle<ListStore<Key, Value>> list_store(const std::string& name) const {
    using Store = ListStore<Key, Value>;
    return add_store<Store, typename Store::Key, Value>(name, {detail::list_store_kind, "a list store"}, std::nullopt,
                                                        ", where Key is a std::pair of the key and a std::int64_t");
  }

  /// Declares a store with a map from `MapKey` to `Value` for each key. With a `ttl`, an entry of a map is deleted when
  /// it has not been changed for that long in event time.
  template <class MapKey, class Value, class Key = K>
  [[nodiscard]] StoreHandle<MapStore<Key, MapKey, Value>> map_store(const std::string& name,
                                                                    std::optional<Duration> ttl = {}) const {
    using Store = MapStore<Key, MapKey, Value>;
    return add_store<Store, typename Store::Key, Value>(name, {"map-store", "a map store"}, ttl,
                                                        ", where Key is a std::pair of the key and the map's key");
  }

  /// Declares an output for values of type `T`. Each call adds another output.
  template <class T>
  [[nodiscard]] Output<K, T> output() const {
    using Mapped = detail::Mapped<K, T>;
    const int number = definition_->outputs++;
    detail::Cursor cursor = cursor_.at({cursor_.edge.from, number}, cursor_.arrival);
    if constexpr (Mapped::rekeys) {
      const auto step = [](const detail::Record& record, const detail::Outlet& outlet) {
        Mapped::send(outlet, record.info, record.key, record.value_as<T>());
      };
      cursor = cursor.then("rekey", step, {.rekeys = true, .keeps_values = true});
    }
    return {cursor, definition_.get(), number};
  }

  /// Sets the callback for each record, which is a `void(const Context<K>&, const V&)`.
  template <class F>
  void on_record(F function) const {
    constexpr bool fits = std::is_invocable_v<const F&, Context<K>&, const V&>;
    static_assert(fits,
                  "on_record's function must take (millrace::Context<Key>&, const Value&), and must not be mutable");
    if constexpr (fits) {
      detail::refuse_narrowing<F, Context<K>, const V>();
      definition_->on_record = [function, owner = definition_.get()](detail::ProcessorCall& call) {
        Context<K> context(call, owner);
        function(context, call.record().value_as<V>());
      };
    }
  }

  /// Sets the callback for each event-time timer, which is a `void(const Context<K>&)`. A timer fires after the records
  /// that have the same time.
  template <class F>
  void on_timer(F function) const {
    definition_->on_timer = for_timer(std::move(function));
    in_time_order();
  }

  /// Sets the callback for each wall-clock timer, which is a `void(const Context<K>&)`. Timers that are still pending
  /// at the end of a replay fire then.
  template <class F>
  void on_wall_timer(F function) const {
    definition_->on_wall_timer = for_timer(std::move(function));
  }

  /// Makes the processor get each key's records in time order. See `Stream::in_time_order`.
  void in_time_order() const {
    definition_->in_time_order = true;
    cursor_.graph->operator_at(cursor_.edge).ordering = detail::Ordering::always;
  }

  /// Returns the records that arrived behind their watermark, too late for their place in time order. Calling this
  /// implies `in_time_order`. If this is never called, such records are counted, logged, and passed to `on_record` out
  /// of order.
  [[nodiscard]] Stream<K, Late<V>> late() const {
    in_time_order();
    if (!definition_->late_output) definition_->late_output = definition_->outputs++;
    return detail::late_records<K, V>(cursor_, *definition_->late_output);
  }

 private:
  template <class Store, class Key, class Value>
  StoreHandle<Store> add_store(const std::string& name, const detail::StoreKind& kind,
                               std::optional<Duration> retention, const char* reading_advice = "") const {
    return {definition_.get(), detail::add_user_store(*cursor_.graph, cursor_.edge,
                                                      {name, kind, detail::object_type<Key>(),
                                                       std::make_shared<detail::ObjectTypeOf<Value>>(),
                                                       typeid(std::pair<Key, Value>), retention, reading_advice})};
  }

  template <class F>
  detail::ProcessorDefinition::Function for_timer(F function) const {
    constexpr bool fits = std::is_invocable_v<const F&, Context<K>&>;
    static_assert(fits, "a timer's function must take (millrace::Context<Key>&), and must not be mutable");
    return [function, owner = definition_.get()](detail::ProcessorCall& call) {
      Context<K> context(call, owner);
      if constexpr (fits) function(context);
    };
  }

  std::shared_ptr<detail::ProcessorDefinition> definition_;
  detail::Cursor cursor_;
};

}  // namespace millrace
