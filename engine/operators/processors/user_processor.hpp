#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <millrace/codec/reflect/descriptor.hpp>
#include <millrace/engine/graph/graph.hpp>

namespace millrace::detail {

/// The untyped interface through which a user's callback reaches its processor. It is valid only during the callback.
class ProcessorCall {
 public:
  enum class TimerKind { event_time, wall_clock };

  virtual ~ProcessorCall() = default;

  [[nodiscard]] virtual const Record& record() const = 0;
  [[nodiscard]] virtual Time effective_time() const = 0;
  [[nodiscard]] virtual Time now() const = 0;

  virtual void send(int output, const void* value) = 0;
  virtual void set_timer(TimerKind kind, Time time, bool cancel) = 0;

  /// Returns the key's value, or null if there is none. `store` is the number that `add_user_store` returned.
  [[nodiscard]] virtual const void* find(std::size_t store, const void* key) = 0;
  /// Returns the key's value, ready to be changed. In a store with a retention, the entry expires that long after
  /// `from`.
  virtual void* update(std::size_t store, const void* key, Time from) = 0;
  virtual void erase(std::size_t store, const void* key) = 0;
  /// Visits at most `most` entries with keys in `[from, to)`, in key order. A null bound means no limit.
  virtual void scan(std::size_t store, const void* from, const void* to, std::size_t most,
                    Callback<const void*, const void*> visit) = 0;

  // The keys of a map store or a list store are pairs. In the functions below, `first` is the first half of such a key.

  /// Like `scan`, for the keys that begin with `first`.
  virtual void scan_under(std::size_t store, const void* first, const void* from, std::size_t most,
                          Callback<const void*, const void*> visit) = 0;
  virtual void erase_under(std::size_t store, const void* first) = 0;
  /// A list's values are at the positions from the first number up to the second.
  [[nodiscard]] virtual std::array<std::int64_t, 2> list_bounds(std::size_t store, const void* first) = 0;
  virtual void set_list_bounds(std::size_t store, const void* first, std::array<std::int64_t, 2> bounds) = 0;
};

/// A user's processor, as the program declares it. The node's first store holds the queue and the timers, and the
/// others are the user's stores.
struct ProcessorDefinition {
  using Function = std::function<void(ProcessorCall&)>;

  const ObjectType& keys;
  const ObjectType& values;
  int outputs = 0;
  Function on_record;
  Function on_timer;
  Function on_wall_timer;
  /// The program has asked for time order. The planner may also order a processor because a later node needs that.
  bool in_time_order = false;
  /// If set, records that are behind their watermarks go to this output, and not to `on_record`.
  std::optional<int> late_output;
};

/// The caller may still change the definition until the topology is complete.
Edge add_user_processor(Graph& graph, Edge input, const std::string& name,
                        const std::shared_ptr<const ProcessorDefinition>& definition);

inline constexpr const char* list_store_kind = "list-store";

struct UserStore {
  std::string name;
  StoreKind kind;
  const ObjectType& keys;
  std::shared_ptr<const ObjectType> values;
  std::type_index types = typeid(void);
  std::optional<Duration> retention;
  /// See `StoreDescription::reading_advice`.
  std::string reading_advice;
};

/// Adds a store to a processor's node, and returns the store's number for `ProcessorCall`. Throws `SetupError`.
std::size_t add_user_store(Graph& graph, Edge processor, const UserStore& store);

}  // namespace millrace::detail
