#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include <millrace/engine/graph/packed_record.hpp>
#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail {

/// A record as it reaches an effect, with all that tells whether it has had the effect before.
struct Candidate {
  /// Its origin, then those of all that it has been paired with.
  std::vector<OwnedOrigin> parts;
  Time effective_time;
  /// The watermark made it, as a window's result or a record without a partner. So to have read its input is not to
  /// have handled it.
  bool made_by_watermark = false;
};

/// What comes before an effect in a plan.
class EffectUpstream {
 public:
  EffectUpstream(const Plan& plan, std::size_t effect);

  [[nodiscard]] Candidate candidate_of(const RecordInfo& info) const;

  std::string name;
  /// Some of its records may be made by the watermark.
  bool waits_for_watermark = false;
  /// Those records meet others that have no watermark, so the effect's never moves.
  bool lacks_watermark = false;
  /// By the names of the plan's topics and stores.
  std::map<std::string, bool> leads_here;

 private:
  std::set<std::string, std::less<>> sources_;
  int joins_ = 0;
  int outer_joins_ = 0;
};

}  // namespace millrace::detail
