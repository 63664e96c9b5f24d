#pragma once

#include <string>

#include <millrace/millrace.hpp>

struct View {
  millrace::Time at;
  std::string page;
};
BOOST_HANA_ADAPT_STRUCT(View, at, page);

/// Counts the views of each page in each minute.
void count_views(millrace::Topology& topology);
