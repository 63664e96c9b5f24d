#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <millrace/millrace.hpp>

struct Item {
  std::string product_id;
  std::int64_t price_cents = 0;
  std::int32_t quantity = 0;
};
BOOST_HANA_ADAPT_STRUCT(Item, product_id, price_cents, quantity);

struct Order {
  std::string customer_id;
  std::vector<Item> items;
  std::int64_t total_cents = 0;
  std::string currency;
};
BOOST_HANA_ADAPT_STRUCT(Order, customer_id, items, total_cents, currency);

template <>
inline constexpr auto millrace::field_rules<Order> = std::tuple{millrace::defaulted(&Order::items)};
