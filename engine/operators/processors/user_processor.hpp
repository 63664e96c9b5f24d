#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <millrace/codec/reflect/descriptor.hpp>
#include <millrace/engine/graph/graph.hpp>

namespace millrace::detail {

/// What a user's callback can do, without the types. It lasts as long as the call.
class ProcessorCall {
 public:
  enum class TimerKind { event_time, wall_clock };

  virtual ~ProcessorCall() = default;

  [[nodiscard]] virtual const Record& record() const = 0;
  [[nodiscard]] virtual Time effective_time() const = 0;
  [[nodiscard]] virtual Time now() const = 0;

  virtual void send(int output, const void* value) = 0;
  virtual void set_timer(TimerKind kind, Time time, bool cancel) = 0;

  /// Null if there is none.
  [[nodiscard]] virtual const void* find(std::size_t store, const void* key) = 0;
  /// The value to change. In a store with a retention, it expires that long after `from`.
  virtual void* update(std::size_t store, const void* key, Time from) = 0;
  virtual void erase(std::size_t store, const void* key) = 0;
  /// Visits at most `most` keys and values in `[from, to)`, in order. A null bound is none.
  virtual void scan(std::size_t store, const void* from, const void* to, std::size_t most,
                    Callback<const void*, const void*> visit) = 0;
};

/// A user's processor, as it is declared. Its node's first store is its own, and the others are the user's.
struct ProcessorDefinition {
  using Function = std::function<void(ProcessorCall&)>;

  const ObjectType& keys;
  const ObjectType& values;
  int outputs = 0;
  Function on_record;
  Function on_timer;
  Function on_wall_timer;
  /// The program has asked for time order. The plan may also order a processor for the sake of what it feeds.
  bool in_time_order = false;
  /// Takes the records that are behind their watermarks, in place of `on_record`.
  std::optional<int> late_output;
};

/// The definition may change until the topology is whole.
Edge add_user_processor(Graph& graph, Edge input, const std::string& name,
                        const std::shared_ptr<const ProcessorDefinition>& definition);

struct UserStore {
  std::string name;
  StoreKind kind;
  const ObjectType& keys;
  std::shared_ptr<const ObjectType> values;
  std::type_index types = typeid(void);
  std::optional<Duration> retention;
};

/// Returns its number. Throws `SetupError`.
std::size_t add_user_store(Graph& graph, Edge processor, const UserStore& store);

}  // namespace millrace::detail
