#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include <millrace/engine/graph/packed_record.hpp>
#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail {

/// A record that has reached an effect, reduced to what a fence needs to tell whether it has had the effect before.
struct Candidate {
  /// The record's origin, followed by the origins of all records that it has been joined with.
  std::vector<OwnedOrigin> parts;
  Time effective_time;
  /// The record was emitted as the watermark moved, like a window's result or a join's unmatched record. Such a record
  /// may not have been handled even though its input had been read.
  bool made_by_watermark = false;
};

/// Describes the part of a plan that is upstream of an effect.
class EffectUpstream {
 public:
  EffectUpstream(const Plan& plan, std::size_t effect);

  [[nodiscard]] Candidate candidate_of(const RecordInfo& info) const;

  std::string name;
  /// Some of the effect's records may be emitted as the watermark moves.
  bool waits_for_watermark = false;
  /// Those records are merged with others that have no watermark, so the effect's watermark never moves.
  bool lacks_watermark = false;
  /// For each topic and store of the plan, by name: whether its records can reach the effect.
  std::map<std::string, bool> leads_here;

 private:
  std::set<std::string, std::less<>> sources_;
  int joins_ = 0;
  int outer_joins_ = 0;
};

}  // namespace millrace::detail
