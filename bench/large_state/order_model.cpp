#include "order_model.hpp"

#include <stdexcept>

#include <fmt/compile.h>

#include "../compare/model.hpp"
#include "random_text.hpp"

namespace compare {
namespace {

constexpr Time first_window = std::chrono::sys_days(std::chrono::January / 6 / 2025);

// An id consists of random letters followed by the customer's number.
constexpr std::size_t number_digits = 10;

std::uint64_t cents_of(std::size_t customer, std::uint32_t order) {
  return 100 + scramble(scramble(customer) + order) % 50'000;
}

OrderModel::Order make_order(std::string id, Time time, std::string_view time_text, std::uint64_t cents) {
  auto json = fmt::format(FMT_COMPILE(R"({{"occurred_at":"{}","data":{{"customer_id":"{}","total_cents":{}}}}})"),
                          time_text, id, cents);
  return {std::move(id), std::move(json), time};
}

}  // namespace

OrderModel::OrderModel(Shape shape) : shape_(shape), counts_(shape.customers) {
  const auto windows = static_cast<int>((shape.customers - 1) / shape.customers_per_window + 1);
  for (int edge = 0; edge <= windows; ++edge) edges_.push_back(format_time(first_window + edge * shape.window));
}

std::string OrderModel::id_of(std::size_t customer) const {
  return fmt::format(FMT_COMPILE("{}{:010}"), random_letters(~customer, shape_.id_bytes - number_digits), customer);
}

OrderModel::Order OrderModel::order(std::size_t customer) {
  const std::size_t window = customer / shape_.customers_per_window;
  ++outstanding_;
  return make_order(id_of(customer), first_window + static_cast<int>(window) * shape_.window, edges_[window],
                    cents_of(customer, counts_[customer].ordered++));
}

OrderModel::Order OrderModel::closing_order(int number) const {
  const Time time = first_window + std::ssize(edges_) * shape_.window;
  return make_order(fmt::format("closing-{}", number), time, format_time(time), 1);
}

std::size_t OrderModel::take(std::string_view key, std::string_view value) {
  const auto refuse = [&](std::string_view fault) {
    throw std::runtime_error(fmt::format("the result {} {}: {}", key, fault, value));
  };
  const std::size_t customer =
      leading_number(key.substr(std::min(key.size(), shape_.id_bytes - number_digits), number_digits));
  if (customer >= counts_.size()) refuse("is not in the model");
  OrderCounts& counts = counts_[customer];

  constexpr std::string_view label = R"("count":)";
  const std::size_t count_at = value.rfind(label);
  const std::size_t count =
      shape_.final || count_at == value.npos ? counts.ordered : leading_number(value.substr(count_at + label.size()));
  if (count > counts.ordered) refuse(fmt::format("counts more than its {} orders", counts.ordered));
  if (count <= counts.reported) refuse("came twice, or after a later one");

  std::uint64_t cents = 0;
  for (std::uint32_t order = 0; order < count; ++order) cents += cents_of(customer, order);
  const std::string id = id_of(customer);
  const std::size_t window = customer / shape_.customers_per_window;
  const auto expected = fmt::format(
      FMT_COMPILE(R"({{"key":"{}","start":"{}","end":"{}","final":{},"value":{{"count":{},"total_cents":{}}}}})"), id,
      edges_[window], edges_[window + 1], shape_.final, count, cents);
  if (key != id + '@' + edges_[window]) refuse("is not in the model");
  if (value != expected) refuse("should be " + expected);

  outstanding_ -= static_cast<std::int64_t>(count - counts.reported);
  counts.reported = static_cast<std::uint32_t>(count);
  return customer;
}

}  // namespace compare
