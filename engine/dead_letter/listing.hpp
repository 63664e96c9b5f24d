#pragma once

#include <functional>
#include <string>

#include <millrace/engine/dead_letter/dead_letter.hpp>
#include <millrace/engine/io/topics.hpp>
#include <millrace/engine/planner/plan.hpp>

// An application's dead letters, from outside its workers.
namespace millrace::detail {

struct ListedDeadLetter {
  enum class Status {
    waiting,
    resent,
    /// The application has been reset since, or no longer has the place where the record failed.
    outdated,
    /// It has only its origin, and is not from a source, where the record could be read again.
    empty,
    /// It is a table's row, and its key has had a later one.
    superseded,
  };

  /// Where it is on its topic: `TOPIC:PARTITION:OFFSET`.
  std::string id;
  Status status = Status::waiting;
  DeadLetter dead_letter;
};

/// Gives a topic's present id.
using IdOfTopic = std::function<std::string(const std::string& topic)>;

/// Shows each in turn.
void list_dead_letters(const Plan& plan, const ReadWhole& read, const IdOfTopic& id_of,
                       const std::function<void(ListedDeadLetter&)>& visit);

/// Writes one that is waiting, and has its record, to its task's topic of resent letters.
void resend(const Plan& plan, const ListedDeadLetter& dead, Topics& topics);

/// Does so for all that wait, which must have their records, and returns how many.
std::size_t resend_waiting(const Plan& plan, const ReadWhole& read, Topics& topics);

}  // namespace millrace::detail
