#include <millrace/app/http/status_registry.hpp>

#include <algorithm>

namespace millrace::detail {

void StatusRegistry::post(int thread, Report report) {
  auto posted = std::make_shared<const Report>(std::move(report));
  const std::scoped_lock lock(mutex_);
  reports_[thread].swap(posted);
}

Report StatusRegistry::report() const {
  std::unique_lock lock(mutex_);
  const std::vector<std::shared_ptr<const Report>> reports = reports_;
  ByName<std::int32_t> missing = missing_replicas_;
  lock.unlock();
  Report whole{.running = true,
               .silence_ms = (SystemClock().now() - kafka_heard_at.load()).count(),
               .commits = Distribution::empty(),
               .missing_replicas = std::move(missing)};
  for (const auto& report : reports) whole.merge(report ? *report : Report{});
  return whole;
}

bool StatusRegistry::running() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::all_of(reports_, [](const auto& report) { return report && report->running; });
}

void StatusRegistry::set_missing_replicas(ByName<std::int32_t> missing) {
  const std::scoped_lock lock(mutex_);
  missing_replicas_ = std::move(missing);
}

void StatusRegistry::set_stuck(std::string what) {
  const std::scoped_lock lock(mutex_);
  stuck_ = std::move(what);
}

std::string StatusRegistry::stuck() const {
  const std::scoped_lock lock(mutex_);
  return stuck_;
}

}  // namespace millrace::detail
