#pragma once

#include <any>

#include <millrace/engine/operator.hpp>

namespace millrace::detail {

/// An operator that has other threads call the outside world for it.
class Outgoing : public Operator {
 public:
  /// Starts what is ready. It is called after `advance`, where nothing can be undone any more.
  virtual void launch() = 0;
  /// Whether `advance` or `launch` has work to do.
  [[nodiscard]] virtual bool due() const = 0;
  /// All that it has received has been committed. Its stores may not be used here.
  virtual void committed() = 0;

  /// What must outlive it when its task makes it anew, since a call cannot be taken back.
  [[nodiscard]] virtual std::any hand_over() = 0;
  virtual void take_over(const std::any& handed) = 0;
};

}  // namespace millrace::detail
