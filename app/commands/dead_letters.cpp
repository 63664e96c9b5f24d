#include <algorithm>
#include <array>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/app/cluster/effects.hpp>
#include <millrace/app/cluster/stopped_application.hpp>
#include <millrace/app/commands/commands.hpp>
#include <millrace/connectors/kafka/fetch/topic_reader.hpp>
#include <millrace/connectors/kafka/produce/transactions.hpp>
#include <millrace/engine/dead_letter/listing.hpp>

namespace millrace::detail {
namespace {

using DeadLetterStatus = ListedDeadLetter::Status;
constexpr std::array dead_letter_status_names{"waiting", "resent", "outdated", "empty", "superseded"};

class DeadLetterCommand {
 public:
  // With --resend, the producer is started before any dead letter is read. Its transactional id fences any other run of
  // this command, so no dead letter is sent back twice.
  DeadLetterCommand(const Plan& plan, const Settings& settings, kafka::Admin& admin)
      : plan_(plan), settings_(settings), admin_(admin), dead_letter_reader_(settings.kafka, admin) {
    if (!settings.resend) return;
    topics_.emplace(for_large_records(settings.kafka), admin, plan,
                    kafka::TransactionSettings{plan.app_id() + "-resend", maintenance_timeout});
    topics_->wait_until_ready();
  }

  void work() {
    std::set<std::string> unseen(settings_.dead_letter_ids.begin(), settings_.dead_letter_ids.end());
    list_dead_letters(plan_, dead_letter_reader_.whole(), topic_ids_of(admin_), [&](ListedDeadLetter& dead) {
      if (!settings_.dead_letter_ids.empty() && unseen.erase(dead.id) == 0) return;
      ++counts_[static_cast<std::size_t>(dead.status)];
      if (!settings_.resend) {
        fmt::print(R"({{"id":"{}","status":"{}",{}{})", dead.id,
                   dead_letter_status_names[static_cast<std::size_t>(dead.status)], to_json(dead.dead_letter).substr(1),
                   '\n');
      } else if (dead.status == DeadLetterStatus::waiting) {
        send_back(dead);
      }
    });
    if (!unseen.empty()) throw Error(fmt::format("'{}' has no dead letter {}", plan_.app_id(), *unseen.begin()));
    if (sent_ > 0) topics_->commit();
    report();
  }

 private:
  static KafkaSettings for_large_records(KafkaSettings settings) {
    settings.properties.emplace("message.max.bytes", std::to_string(kafka::largest_resent_record));
    return settings;
  }

  void send_back(ListedDeadLetter& dead) {
    DeadLetter& dead_letter = dead.dead_letter;
    if (!dead_letter.record) {
      if (!sources_) sources_.emplace(settings_.kafka, admin_);
      sources_->read_one({dead_letter.origin.topic, dead_letter.origin.partition}, dead_letter.origin.offset,
                         [&](const RawRecord& raw) { dead_letter.record = contents_of(raw); });
    }
    try {
      if (!dead_letter.record)
        throw Error("the dead letter holds only its origin, and retention has removed that record");
      resend(plan_, dead, *topics_);
      ++sent_;
    } catch (const SystemFault&) {
      throw;
    } catch (const Error& error) {
      log::warning(fmt::format("cannot send back {}: {}", dead.id, error.what()));
    }
  }

  void report() const {
    const auto& [waiting, resent, outdated, empty, superseded] = counts_;
    if (settings_.resend) {
      fmt::print("sent back {} of the {} dead letters that were waiting\n", sent_, waiting);
    } else {
      fmt::print(stderr, "{} dead letters are waiting in {}{}\n", waiting, fmt::join(plan_.dead_letter_topics(), ", "),
                 waiting > 0 ? "; to send them back, add --resend" : "");
    }
    for (const std::string& topic : plan_.dead_letter_topics()) {
      if (admin_.describe(topic)) continue;
      log::warning(
          fmt::format("there is no topic '{}'; if the workers have a --dead-letter-topic, give it here too", topic));
    }
    const auto mention = [](std::size_t count, std::string_view what) {
      if (count > 0) fmt::print(stderr, "{} {}\n", count, what);
    };
    mention(resent, "had been sent back before");
    mention(outdated, "are from before a reset, or from a part of the topology that is gone");
    mention(empty, "hold only their origins, and failed at a step after their source, so they cannot be sent back");
    mention(superseded, "are table rows that a later row with the same key has replaced");
    if (sent_ > 0 && !plan_.makes_calls())
      fmt::print(stderr, "run the workers with --on-bad-record dead-letter until they have processed them\n");
    if (settings_.resend && sent_ < waiting) throw Error("some dead letters could not be sent back");
  }

  const Plan& plan_;
  const Settings& settings_;
  kafka::Admin& admin_;
  kafka::TopicReader dead_letter_reader_;
  std::optional<kafka::TopicReader> sources_;
  std::optional<kafka::Transactions> topics_;
  std::array<std::size_t, dead_letter_status_names.size()> counts_{};
  std::size_t sent_ = 0;
};

}  // namespace

void dead_letters(const Plan& plan, const Settings& settings) {
  kafka::Admin admin(settings.kafka);
  Inspection(plan, settings, admin).require_exists();
  DeadLetterCommand(plan, settings, admin).work();
}

}  // namespace millrace::detail
