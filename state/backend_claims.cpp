#include <millrace/state/backend_claims.hpp>

namespace millrace::detail {

BackendClaims::Claim::Claim(BackendClaims& claims, const std::string& task) : mutex_(claims.mutex_) {
  const std::scoped_lock lock(mutex_);
  queue_ = &claims.queues_[task];
  queue_->push_back(this);
}

BackendClaims::Claim::~Claim() {
  const std::scoped_lock lock(mutex_);
  queue_->remove(this);
}

bool BackendClaims::Claim::granted() const {
  const std::scoped_lock lock(mutex_);
  return queue_->front() == this;
}

bool BackendClaims::Claim::contested() const {
  const std::scoped_lock lock(mutex_);
  return queue_->size() > 1;
}

}  // namespace millrace::detail
