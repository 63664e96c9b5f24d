#include <millrace/sql/types/tuple_objects.hpp>

#include <algorithm>
#include <bit>

#include <millrace/sql/types/descriptors.hpp>

namespace millrace::detail::sql {

TupleObjects::TupleObjects(Parts parts, const Type& tuple)
    : ObjectType(tuple, tuple.layout().fields.back().offset + parts.back()->size()),
      parts_(std::move(parts)),
      fields_(tuple.layout().fields) {}

const Type& TupleObjects::describe(const Parts& parts) {
  std::vector<Field> fields;
  std::size_t end = 0;
  for (const ObjectType* part : parts) {
    const std::size_t aligned_to = std::min(std::bit_ceil(part->size()), alignment);
    fields.push_back({.type = &part->layout(), .offset = (end + aligned_to - 1) / aligned_to * aligned_to});
    end = fields.back().offset + part->size();
  }
  return describe_fields(Kind::tuple, std::move(fields));
}

void TupleObjects::construct(void* storage) const {
  for (std::size_t index = 0; index < parts_.size(); ++index) parts_[index]->construct(fields_[index].in(storage));
}

void TupleObjects::destroy(void* object) const noexcept {
  for (std::size_t index = 0; index < parts_.size(); ++index) parts_[index]->destroy(fields_[index].in(object));
}

}  // namespace millrace::detail::sql
