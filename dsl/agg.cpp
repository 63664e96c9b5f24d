#include <millrace/dsl/agg.hpp>

#include <millrace/engine/graph/packed_record.hpp>

namespace millrace::detail {

OrderKey order_key_of(const RecordInfo& info) {
  OrderKey order_key{info.time, {}};
  append_origin(info.origin, order_key.second.data);
  return order_key;
}

}  // namespace millrace::detail
