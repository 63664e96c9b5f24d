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

/// The outputs of `handle_tickets`.
struct TicketOutputs {
  /// These three hold the values on the topics for window results, late tickets and dead letters.
  Lines windows;
  Lines late;
  Lines dead_letters;
  /// Each successful call of the effect, as `ID KEY`.
  Lines mails;
};

/// Checks that each ticket has exactly the outcome that a model predicts: processed, filtered, duplicate, late or
/// dead-lettered. Also checks that the effect has fired for the processed and the late tickets, and for no others. Each
/// partition's tickets must be in order in `input`. Returns a description of what is wrong, or an empty text.
std::string judge_tickets(const std::vector<ReadTicket>& input, const std::string& topic, const TicketOutputs& outputs,
                          Tally& tally);
