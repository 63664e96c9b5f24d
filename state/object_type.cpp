#include <millrace/state/object_type.hpp>

#include <utility>

namespace millrace::detail {

Scratch::Scratch(const ObjectType& type)
    : type_(type), storage_(std::make_unique<std::max_align_t[]>(type.size() / sizeof(std::max_align_t) + 1)) {
  reset();
}

Scratch::~Scratch() {
  if (alive_) type_.destroy(get());
}

void* Scratch::reset() {
  if (std::exchange(alive_, false)) type_.destroy(get());
  type_.construct(get());
  alive_ = true;
  return get();
}

}  // namespace millrace::detail
