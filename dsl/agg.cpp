#include <millrace/dsl/agg.hpp>

#include <millrace/engine/graph/packed_record.hpp>

namespace millrace::detail {

Stamp stamp_of(const RecordInfo& info) {
  Stamp stamp{info.time, {}};
  append_origin(info.origin, stamp.second.data);
  return stamp;
}

}  // namespace millrace::detail
