#pragma once

#include <vector>

#include <millrace/state/object_type.hpp>

namespace millrace::detail::sql {

/// The type of tuples whose parts are chosen at run time. The parts' types must outlive it.
class TupleObjects : public ObjectType {
 public:
  using Parts = std::vector<const ObjectType*>;

  explicit TupleObjects(const Parts& parts) : TupleObjects(parts, describe(parts)) {}

  void construct(void* storage) const final;
  void destroy(void* object) const noexcept final;

  [[nodiscard]] std::size_t offset_of(std::size_t part) const { return fields_[part].offset; }

 private:
  TupleObjects(Parts parts, const Type& tuple);
  static const Type& describe(const Parts& parts);

  Parts parts_;
  const std::vector<Field>& fields_;
};

}  // namespace millrace::detail::sql
