#pragma once

#include <functional>
#include <string>

#include <millrace/engine/dead_letter/dead_letter.hpp>
#include <millrace/engine/io/topics.hpp>
#include <millrace/engine/planner/plan.hpp>

// Lists and resends an application's dead letters, from outside its workers.
namespace millrace::detail {

struct ListedDeadLetter {
  enum class Status {
    waiting,
    resent,
    /// The application has been reset since, or no longer has the place where the record failed.
    outdated,
    /// The dead letter holds only the record's origin. The record failed beyond its source, so reading it again would
    /// not do.
    empty,
    /// The record is a table's row, and its key has since had a later row.
    superseded,
  };

  /// The dead letter's position on its own topic, as `TOPIC:PARTITION:OFFSET`.
  std::string id;
  Status status = Status::waiting;
  DeadLetter dead_letter;
};

/// Returns a topic's current id.
using IdOfTopic = std::function<std::string(const std::string& topic)>;

/// Calls `visit` with each of the application's dead letters.
void list_dead_letters(const Plan& plan, const ReadWhole& read, const IdOfTopic& id_of,
                       const std::function<void(ListedDeadLetter&)>& visit);

/// Writes a dead letter to its task's topic of resent dead letters. It must be waiting, and must hold its record.
void resend(const Plan& plan, const ListedDeadLetter& dead, Topics& topics);

/// Resends all waiting dead letters, which must hold their records. Returns how many there were.
std::size_t resend_waiting(const Plan& plan, const ReadWhole& read, Topics& topics);

}  // namespace millrace::detail
