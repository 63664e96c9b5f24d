#pragma once

#include "support/job.hpp"
#include "support/tickets.hpp"

/// A ticket as its source reads it.
struct ReadTicket : Ticket {
  std::string key;
  std::int32_t partition = 0;
  std::int64_t offset = 0;
  std::int64_t time = 0;
  std::int64_t watermark = 0;
};

/// What `handle_tickets` has done.
struct TicketOutputs {
  /// The values on its topics.
  Lines windows;
  Lines late;
  Lines dead_letters;
  /// Each successful call of the effect, as `ID KEY`.
  Lines mails;
};

/// Checks that each ticket has ended as exactly one of processed, filtered, duplicate, late and dead-lettered, as a
/// model says, and that just the processed and the late have had their effect. Returns what is wrong, or nothing. Each
/// partition's tickets must be in order.
std::string judge_tickets(const std::vector<ReadTicket>& input, const std::string& topic, const TicketOutputs& outputs,
                          Tally& tally);
