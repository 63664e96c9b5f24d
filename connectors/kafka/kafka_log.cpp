#include <millrace/connectors/kafka/kafka_log.hpp>

#include <fmt/format.h>

#include <millrace/connectors/kafka/group/membership.hpp>
#include <millrace/engine/io/clock.hpp>

namespace millrace::detail::kafka {
namespace {

constexpr Duration housekeeping_interval{5000};
constexpr Duration settling_wait{5};

}  // namespace

KafkaLog::KafkaLog(const KafkaSettings& settings, const Plan& plan, const MemberIdentity& member, Offsets starts)
    : admin_(settings),
      transactions_(settings, admin_, plan,
                    {fmt::format("{}-{}", plan.app_id(), member.name), member.transaction_timeout}, wakeup_),
      changelogs_(settings, admin_, plan, std::move(starts), wakeup_),
      membership_(std::make_unique<Membership>(
          settings, plan, transactions_,
          Membership::Options{std::string(member_prefix) + member.name, member.session_timeout, member.threads},
          *wakeup_)),
      input_check_(admin_, plan, transactions_),
      group_offsets_(settings, plan, transactions_) {
  // These topics are described now, so that no task has to wait for that when it starts.
  for (const Subtopology& subtopology : plan.subtopologies()) {
    if (subtopology.resent.empty()) continue;
    transactions_.input(subtopology.resent);
    transactions_.input(subtopology.changelog);
  }
}

KafkaLog::~KafkaLog() = default;

void KafkaLog::join() { membership_->join(); }
void KafkaLog::leave() { membership_->leave(); }
Group& KafkaLog::group() { return *membership_; }

// Checking the inputs adds no latency, because its request is in flight while the offsets are sent.
void KafkaLog::prepare(std::span<const InputOffset> offsets) {
  const std::function<void()> finish_input_check = input_check_.begin();
  transactions_.send_offsets(offsets, *membership_->group_metadata());
  transactions_.flush();
  finish_input_check();
  prepared_purge_.clear();
  for (const InputOffset& input : offsets) {
    if (input.purge) prepared_purge_[{input.topic, input.partition}] = input.offset;
  }
}

void KafkaLog::commit() {
  transactions_.commit();
  for (const auto& [partition, offset] : prepared_purge_) to_purge_[partition] = offset;
  do_housekeeping();
}

void KafkaLog::wait(Duration longest) {
  do_housekeeping();
  transactions_.wait(transactions_.settling() ? settling_wait : longest);
}

void KafkaLog::do_housekeeping() {
  const Time now = SystemClock().now();
  if (!elapsed(last_housekeeping_, now, housekeeping_interval)) return;
  last_housekeeping_ = now;
  if (!to_purge_.empty()) admin_.purge(std::exchange(to_purge_, {}));
  input_check_.poll();
}

}  // namespace millrace::detail::kafka
