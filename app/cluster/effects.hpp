#pragma once

#include <millrace/app/cluster/inspection.hpp>
#include <millrace/connectors/kafka/fetch/topic_reader.hpp>
#include <millrace/engine/operators/async/ledger.hpp>

namespace millrace::detail {

/// Returns a function that looks up a topic's id, which is empty if the topic does not exist. `admin` must outlive it.
[[nodiscard]] IdOfTopic topic_ids_of(kafka::Admin& admin);

/// Looks for records that this program would never process. Throws `Error` if records are waiting for an effect or a
/// lookup that the program no longer has. Returns a warning if the application has a topic for resent dead letters, but
/// would not read it with the present flags.
[[nodiscard]] std::vector<std::string> stranded_records(const Plan& plan, const Settings& settings, kafka::Admin& admin,
                                                        const Inspection& inspection);

/// An effect, such as sending an email, must not run again when its input is read again after a reset, or is taken over
/// from another application. So each effect has a fence, which marks the input for which the effect stays off. This
/// class works out the fences, and reads and writes them in the application's ledger topic.
///
/// For a plan without effects, it does nothing. All members throw `Error`.
class EffectsLedger {
 public:
  /// The arguments must outlive this object.
  EffectsLedger(const Plan& plan, const Settings& settings, kafka::Admin& admin);

  /// Returns the fences that must be added to the ledger before a run that starts at `starts`. A new application whose
  /// input already holds records is refused, unless --effects-from says which of those records get their effects.
  [[nodiscard]] EffectFences missing(const Inspection& inspection, const kafka::Offsets& starts);

  /// Returns fences around all the input that the application has handled. The application must be stopped.
  [[nodiscard]] EffectFences around_handled();

  /// Creates the ledger topic first if it is missing.
  void write(const EffectFences& fences);
  [[nodiscard]] EffectFences read();

 private:
  [[nodiscard]] EffectFences from_flag(const Inspection& inspection, const kafka::Offsets& starts);
  [[nodiscard]] EffectFences from_app(const std::string& app, const std::vector<kafka::TopicPartition>& inputs);
  /// Returns fences around the records before `offsets`, and around the results before `time`.
  [[nodiscard]] EffectFences at(const kafka::Offsets& offsets, std::optional<Time> time) const;

  const Plan& plan_;
  const Settings& settings_;
  kafka::Admin& admin_;
  IdOfTopic id_of_;
  /// Empty if the plan has no effects.
  std::optional<kafka::TopicReader> reader_;
};

}  // namespace millrace::detail
