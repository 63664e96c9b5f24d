#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>

#include <millrace/dsl/stores.hpp>
#include <millrace/dsl/stream.hpp>

namespace millrace {

/// Names one of a processor's stores. In a callback, `context[handle]` is the store.
template <class Store>
struct StoreHandle {
  /// For the library.
  const detail::ProcessorDefinition* owner;
  std::size_t number;
};

/// One of a processor's outputs: a stream of the `T`s that its callbacks send. If `T` is a `KeyValue`, they have its
/// key.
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

/// What a processor's callback can know and do. It lasts as long as the call.
template <class K>
class Context {
 public:
  Context(detail::ProcessorCall& call, const detail::ProcessorDefinition* owner) : call_(call), owner_(owner) {}

  /// Of the record, or of the timer.
  [[nodiscard]] const K& key() const { return call_.record().key_as<K>(); }
  [[nodiscard]] Time time() const { return info().time; }
  [[nodiscard]] const RecordInfo& info() const { return call_.record().info; }
  /// The wall clock.
  [[nodiscard]] Time now() const { return call_.now(); }

  template <class Store>
  [[nodiscard]] Store operator[](const StoreHandle<Store>& handle) const {
    check(handle.owner);
    return Store(call_, handle.number);
  }

  /// The new record has the key, the time and the headers of the one at hand.
  template <class T>
  void send(const Output<K, T>& output, const std::type_identity_t<T>& value) const {
    check(output.owner_);
    call_.send(output.number_, &value);
  }

  /// Does not compile, since the output would drop the value's fraction or its high bits.
  template <class T, class Wider>
    requires(detail::Narrows<Wider, T> &&
             !(std::is_integral_v<Wider> && sizeof(Wider) <= std::max(sizeof(T), sizeof(int))))
  void send(const Output<K, T>& /*output*/, const Wider& /*value*/) const {
    detail::refuse_narrowed_result<Wider, T>();
  }

  /// Has `on_timer` called for this key once the watermark is past `time`. A key has at most one timer for a time.
  void set_timer(Time time) const { call_.set_timer(Kind::event_time, time, false); }
  void cancel_timer(Time time) const { call_.set_timer(Kind::event_time, time, true); }

  /// The same for `on_wall_timer`, by the wall clock.
  void set_wall_timer(Time time) const { call_.set_timer(Kind::wall_clock, time, false); }
  void cancel_wall_timer(Time time) const { call_.set_timer(Kind::wall_clock, time, true); }

 private:
  using Kind = detail::ProcessorCall::TimerKind;

  void check(const detail::ProcessorDefinition* owner) const {
    if (owner != owner_) throw Error("a processor has used a store or an output of another");
  }

  detail::ProcessorCall& call_;
  const detail::ProcessorDefinition* owner_;
};

/// An operator of your own, with stores, timers and outputs. All that it does through its `Context` is committed with
/// its input, exactly once. Callbacks are shared by all threads, so keep state in stores and capture handles by value.
///
/// With `on_timer`, or a store whose entries expire, it gets each key's records and timers in time order.
template <class K, class V>
class Processor {
 public:
  Processor(const detail::Cursor& input, const std::string& name)
      : definition_(std::make_shared<detail::ProcessorDefinition>(
            detail::ProcessorDefinition{detail::object_type<K>(), detail::object_type<V>()})),
        cursor_(input.at(detail::add_user_processor(*input.graph, input.by_key<K, V>(name), name, definition_),
                         {.by_key = input.arrival.by_key})) {}

  /// With a `ttl`, an entry is forgotten when it has not been changed for that long in event time.
  template <class Value, class Key = K>
  [[nodiscard]] StoreHandle<KeyValueStore<Key, Value>> store(const std::string& name,
                                                             std::optional<Duration> ttl = {}) const {
    return add_store<KeyValueStore<Key, Value>, Key, Value>(name, {"key-value-store", "a key-value store"}, ttl);
  }

  template <class Value, class Key = K>
  [[nodiscard]] StoreHandle<WindowStore<Key, Value>> window_store(const std::string& name, Duration retention) const {
    using Store = WindowStore<Key, Value>;
    return add_store<Store, typename Store::Key, Value>(name, {"window-store", "a window store"}, retention);
  }

  template <class Value, class Key = K>
  [[nodiscard]] StoreHandle<SessionStore<Key, Value>> session_store(const std::string& name, Duration retention) const {
    using Store = SessionStore<Key, Value>;
    return add_store<Store, typename Store::Key, Value>(name, {"session-store", "a session store"}, retention);
  }

  /// Each call makes another output.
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

  /// `void(const Context<K>&, const V&)`, for each record.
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

  /// `void(const Context<K>&)`, for each timer on event time. Records of the same time come first.
  template <class F>
  void on_timer(F function) const {
    definition_->on_timer = for_timer(std::move(function));
    in_time_order();
  }

  /// The same for each timer on the wall clock. Those that are left at the end of a replay fire then.
  template <class F>
  void on_wall_timer(F function) const {
    definition_->on_wall_timer = for_timer(std::move(function));
  }

  /// Has it get each key's records in time order, as `Stream::in_time_order` has it.
  void in_time_order() const {
    definition_->in_time_order = true;
    cursor_.graph->operator_at(cursor_.edge).ordering = detail::Ordering::always;
  }

  /// The records that came behind their watermark, too late for their place in time order, which this implies. Unless
  /// this is called, they are counted, logged, and given to `on_record` out of order.
  [[nodiscard]] Stream<K, Late<V>> late() const {
    in_time_order();
    if (!definition_->late_output) definition_->late_output = definition_->outputs++;
    return detail::late_records<K, V>(cursor_, *definition_->late_output);
  }

 private:
  template <class Store, class Key, class Value>
  StoreHandle<Store> add_store(const std::string& name, const detail::StoreKind& kind,
                               std::optional<Duration> retention) const {
    return {definition_.get(), detail::add_user_store(*cursor_.graph, cursor_.edge,
                                                      {name, kind, detail::object_type<Key>(),
                                                       std::make_shared<detail::ObjectTypeOf<Value>>(),
                                                       typeid(std::pair<Key, Value>), retention})};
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
