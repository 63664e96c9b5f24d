#pragma once

#include <list>
#include <map>
#include <mutex>
#include <string>

namespace millrace::detail {

/// Only one thread may have a task's database open, but a task can move between the threads of a process. This class
/// keeps a queue for each task, so that threads get the database in the order in which they asked for it.
class BackendClaims {
 public:
  /// A place in the queue for one task's database. Close the database before destroying the claim.
  class Claim {
   public:
    Claim(BackendClaims& claims, const std::string& task);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

    /// Returns true if this claim is first in its queue, so that the database may be opened.
    [[nodiscard]] bool granted() const;
    /// Returns true if another claim holds the database or waits for it.
    [[nodiscard]] bool contested() const;

   private:
    std::mutex& mutex_;
    std::list<const Claim*>* queue_;
  };

 private:
  std::mutex mutex_;
  std::map<std::string, std::list<const Claim*>> queues_;
};

}  // namespace millrace::detail
