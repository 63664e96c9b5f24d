#pragma once

#include <any>
#include <atomic>

#include <millrace/engine/graph/operator.hpp>

namespace millrace::detail {

/// The threads of the process that are in such a call, or about to be. One that never returns cannot be joined.
inline std::atomic<std::int64_t> outgoing_threads = 0;

/// An operator that has other threads call the outside world for it.
class Outgoing : public Operator {
 public:
  /// Starts what is ready. It is called after `advance`, where nothing can be undone any more.
  virtual void launch() = 0;
  /// Whether `advance` or `launch` has work to do.
  [[nodiscard]] virtual bool due() const = 0;
  /// All that it has received has been committed. Its stores may not be used here.
  virtual void committed() = 0;

  /// Rows of a read model that are still to be written.
  [[nodiscard]] virtual std::int64_t backlog() const { return 0; }

  /// What must outlive it when its task makes it anew, since a call cannot be taken back.
  [[nodiscard]] virtual std::any hand_over() = 0;
  virtual void take_over(const std::any& handed) = 0;
};

}  // namespace millrace::detail
