#pragma once

#include <millrace/app/cluster/inspection.hpp>
#include <millrace/connectors/kafka/fetch/topic_reader.hpp>
#include <millrace/engine/operators/async/ledger.hpp>

namespace millrace::detail {

[[nodiscard]] IdOfTopic topic_ids_of(kafka::Admin& admin);

/// Throws `Error` if records await a call that this program lacks. Returns warnings about the dead letters that are
/// sent back where it does not look.
[[nodiscard]] std::vector<std::string> stranded_records(const Plan& plan, const Settings& settings, kafka::Admin& admin,
                                                        const Inspection& inspection);

/// Says for which input an application's effects are off, and keeps that in its ledger. For a plan without effects it
/// does nothing. Throws `Error`.
class EffectsLedger {
 public:
  /// The arguments must outlive it.
  EffectsLedger(const Plan& plan, const Settings& settings, kafka::Admin& admin);

  /// The fences that the ledger lacks for a run that starts at `starts`. Refuses a new application that has input,
  /// unless --effects-from says what to do with that.
  [[nodiscard]] EffectFences missing(const Inspection& inspection, const kafka::Offsets& starts);

  /// The fences around all that the application, which must be stopped, has handled.
  [[nodiscard]] EffectFences around_handled();

  /// Creates the ledger if need be.
  void write(const EffectFences& fences);
  [[nodiscard]] EffectFences read();

 private:
  [[nodiscard]] EffectFences from_flag(const Inspection& inspection, const kafka::Offsets& starts);
  [[nodiscard]] EffectFences from_app(const std::string& app, const std::vector<kafka::TopicPartition>& inputs);
  [[nodiscard]] EffectFences at(const kafka::Offsets& offsets, std::optional<Time> time) const;

  const Plan& plan_;
  const Settings& settings_;
  kafka::Admin& admin_;
  IdOfTopic id_of_;
  /// Empty without effects.
  std::optional<kafka::TopicReader> reader_;
};

}  // namespace millrace::detail
