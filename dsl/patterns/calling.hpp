#pragma once

#include <functional>
#include <memory>
#include <type_traits>

#include <millrace/dsl/callable.hpp>
#include <millrace/engine/operators/async/call_node.hpp>

// Turns the function of an effect or a lookup into a `PendingCall::Function`.
namespace millrace::detail {

template <class K, class V, class F>
decltype(auto) call_for(const F& function, const PendingCall& pending_call) {
  const Record record = pending_call.record();
  if constexpr (std::is_invocable_v<const F&, const V&>) {
    refuse_narrowing<F, const V>();
    return std::invoke(function, record.value_as<V>());
  } else if constexpr (std::is_invocable_v<const F&, const V&, const Attempt&>) {
    refuse_narrowing<F, const V, const Attempt>();
    return std::invoke(function, record.value_as<V>(), pending_call.attempt());
  } else if constexpr (std::is_invocable_v<const F&, const K&, const V&, const Attempt&>) {
    refuse_narrowing<F, const K, const V, const Attempt>();
    return std::invoke(function, record.key_as<K>(), record.value_as<V>(), pending_call.attempt());
  } else {
    static_assert(std::is_invocable_v<const F&, const V&>,
                  "this function must take (value), (value, const Attempt&) or (key, value, const Attempt&) of the "
                  "stream's types, and must not be mutable");
    return 0;
  }
}

template <class K, class V, class F>
using CallResult = Owned<decltype(call_for<K, V>(std::declval<const F&>(), std::declval<const PendingCall&>()))>;

/// Matches what `on_asio` returns: the user's `coroutine`, with a `spawn` function that starts it.
template <class F>
concept Spawning = requires(const F& function) { function.coroutine; };

template <class K, class V, class F>
struct Calling {
  using Result = CallResult<K, V, F>;

  template <bool KeepsResult>
  static std::shared_ptr<const PendingCall::Function> call(F function) {
    return std::make_shared<const PendingCall::Function>(
        [function = std::move(function)](const std::shared_ptr<PendingCall>& pending_call) {
          if constexpr (KeepsResult) {
            as<Result>(pending_call->result()) = Result(call_for<K, V>(function, *pending_call));
          } else {
            call_for<K, V>(function, *pending_call);
          }
          pending_call->complete(nullptr);
        });
  }
};

template <class K, class V, Spawning F>
struct Calling<K, V, F> {
  using Result = CallResult<K, V, decltype(F::coroutine)>::value_type;

  // A coroutine refers to its lambda's captures and to its arguments. The pending call owns both, so the completion
  // handler keeps the pending call alive.
  template <bool KeepsResult>
  static std::shared_ptr<const PendingCall::Function> call(F function) {
    return std::make_shared<const PendingCall::Function>(
        [function = std::move(function)](const std::shared_ptr<PendingCall>& pending_call) {
          F::spawn(call_for<K, V>(function.coroutine, *pending_call), pending_call->attempt().timeout,
                   [pending_call](const std::exception_ptr& fault, [[maybe_unused]] auto&&... result) {
                     if constexpr (KeepsResult)
                       as<Result>(pending_call->result()) = Result(std::forward<decltype(result)>(result)...);
                     pending_call->complete(fault);
                   });
        });
  }
};

/// The type of a lookup's result. A result is constructed and destroyed but never stored, so it needs no codec.
template <class T>
class UnstoredType final : public ObjectType {
 public:
  UnstoredType() : ObjectType(type_of<std::monostate>(), sizeof(T)) {}
  void construct(void* storage) const override { std::construct_at(static_cast<T*>(storage)); }
  void destroy(void* object) const noexcept override { std::destroy_at(static_cast<T*>(object)); }
};

}  // namespace millrace::detail
