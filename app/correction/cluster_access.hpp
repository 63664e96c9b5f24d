#pragma once

#include <functional>
#include <optional>

#include <millrace/app/cli/settings.hpp>
#include <millrace/connectors/kafka/fetch/topic_reader.hpp>
#include <millrace/connectors/kafka/produce/transactions.hpp>

namespace millrace::detail {

/// The Kafka clients that the outputs of one application share while they are corrected. All members throw `Error`.
class ClusterAccess {
 public:
  /// The plan and the settings must outlive this object.
  ClusterAccess(const Plan& of, const Settings& with) : plan(of), settings(with) {}

  /// The first call ends the transaction of any other corrector of this application, such as one that was killed.
  kafka::Transactions& transactions() {
    // The transaction of a killed corrector holds up the topic's readers until it times out.
    constexpr Duration timeout = std::chrono::seconds(20);
    if (!transactions_)
      transactions_.emplace(settings.kafka, admin, plan,
                            kafka::TransactionSettings{plan.app_id() + "-corrections", timeout});
    transactions_->wait_until_ready();
    return *transactions_;
  }

  const Plan& plan;
  const Settings& settings;
  kafka::Admin admin{settings.kafka};
  kafka::TopicReader reader{settings.kafka, admin};
  /// Long reads call this often. It may throw to end them.
  std::function<void()> check_stop = [] {};

 private:
  std::optional<kafka::Transactions> transactions_;
};

}  // namespace millrace::detail
