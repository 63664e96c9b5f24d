#include "support/ticket_judge.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace {

using Passed = std::map<std::pair<std::string, std::int64_t>, std::int64_t>;

std::string fate_of(const ReadTicket& ticket, Passed& passed) {
  if (ticket.is_filtered()) return "filtered";
  const std::int64_t effective_time = std::max(ticket.time, ticket.watermark);
  const auto last = passed.find({ticket.key, ticket.serial});
  if (last != passed.end() && effective_time <= last->second + ticket_retention.count()) return "duplicate";
  passed[{ticket.key, ticket.serial}] = effective_time;
  if (ticket.makes_it_throw() || ticket.is_refused() || ticket.failures() == 3) return "dead-lettered";
  const std::int64_t size = ticket_window.count();
  return ticket.time / size * size + size <= ticket.watermark ? "late" : "processed";
}

Lines fates_in(const TicketOutputs& outputs) {
  Lines fates;
  for (const std::string& window : outputs.windows) {
    const mr::Json result = mr::Json::parse(window);
    for (const mr::Json& id : result["value"].elements()) fates.push_back(id.text() + " processed");
  }
  for (const std::string& late : outputs.late) fates.push_back(mr::Json::parse(late)["value.id"].text() + " late");
  for (const std::string& dead_letter : outputs.dead_letters)
    fates.push_back(mr::Json::parse(mr::Json::parse(dead_letter)["record.payload"].text())["id"].text() +
                    " dead-lettered");
  return fates;
}

}  // namespace

std::string judge_tickets(const std::vector<ReadTicket>& input, const std::string& topic, const TicketOutputs& outputs,
                          Tally& tally) {
  Passed passed;
  Lines fates;
  Lines mails;
  for (const ReadTicket& ticket : input) {
    const std::string fate = fate_of(ticket, passed);
    ++tally["tickets " + fate];
    if (fate != "filtered" && fate != "duplicate") fates.push_back(fmt::format("{} {}", ticket.id, fate));
    if (fate == "processed" || fate == "late")
      mails.push_back(fmt::format("{} mail:{}:{}:{}", ticket.id, topic, ticket.partition, ticket.offset));
  }
  Lines found = fates_in(outputs);
  Lines mailed = outputs.mails;
  for (Lines* lines : {&fates, &mails, &found, &mailed}) std::ranges::sort(*lines);
  const auto repeats = std::ranges::unique(mailed);
  tally["effects repeated after a fault"] += repeats.size();
  mailed.erase(repeats.begin(), repeats.end());
  return difference("fates", found, fates) + difference("effects", mailed, mails);
}
