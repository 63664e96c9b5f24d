#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include <millrace/dsl/topology.hpp>

/// The record of a job that uses filters, de-duplication, effects, retries and dead letters. The id decides what
/// happens to the ticket.
struct Ticket {
  std::int64_t id = 0;
  /// Tickets with the same key and the same serial are duplicates.
  std::int64_t serial = 0;

  [[nodiscard]] bool is_filtered() const { return id % 13 == 1; }
  [[nodiscard]] bool makes_it_throw() const { return id % 17 == 2; }
  [[nodiscard]] bool is_refused() const { return id % 19 == 3; }
  /// Returns how many of the ticket's calls fail before one succeeds. The effect makes three attempts.
  [[nodiscard]] int failures() const { return id % 5 == 0 ? static_cast<int>(id / 5 % 4) : 0; }
};
BOOST_HANA_ADAPT_STRUCT(Ticket, id, serial);

inline constexpr millrace::Duration ticket_retention{3000};
inline constexpr millrace::Duration ticket_window{1000};

/// Builds a job that filters and de-duplicates the tickets, throws on some, and lists their ids in windows. Its effect
/// calls `mail` with each ticket's id and idempotency key. The job writes the topics PREFIXtickets and
/// PREFIXlate-tickets. Run it with dead letters turned on.
inline void handle_tickets(const millrace::Stream<std::string, Ticket>& tickets, const std::string& prefix,
                           const std::function<void(std::int64_t, const std::string&)>& mail) {
  namespace mr = millrace;
  const auto add = [](std::vector<std::int64_t>& ids, const Ticket& ticket) { ids.push_back(ticket.id); };
  const auto call = [mail](const Ticket& ticket, const mr::Attempt& attempt) {
    if (ticket.is_refused()) throw mr::PermanentFailure("refused");
    if (attempt.number <= ticket.failures()) throw std::runtime_error("no answer");
    mail(ticket.id, attempt.idempotency_key);
  };
  const auto fresh =
      tickets.filter([](const Ticket& ticket) { return !ticket.is_filtered(); })
          .deduplicate("serials", ticket_retention,
                       [](const std::string& key, const Ticket& ticket) { return std::pair(key, ticket.serial); },
                       {.same_key = true})
          .repartition("tickets");
  const auto windows = fresh.effect("mail", call, {.retries = {mr::Duration(200), mr::Duration(500)}})
                           .group_by_key()
                           .window(mr::tumbling(ticket_window));
  windows.aggregate("lists", std::vector<std::int64_t>(), add).to(prefix + "tickets");
  windows.late().to(prefix + "late-tickets");
  // This step runs after the effect has stored the record, so an exception here must roll that change back.
  fresh.peek([](const Ticket& ticket) {
    if (ticket.makes_it_throw()) throw std::runtime_error("a bug");
  });
}
