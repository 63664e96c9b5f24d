#pragma once

#include <cstddef>
#include <memory>

#include <millrace/codec/reflect/type.hpp>

namespace millrace::detail {

/// How to make and end objects of one C++ type, so that the code which holds them is compiled once for all types.
class ObjectType {
 public:
  static constexpr std::size_t alignment = alignof(std::max_align_t);

  ObjectType(const Type& layout, std::size_t size) : layout_(layout), size_(size) {}
  ObjectType(const ObjectType&) = delete;
  ObjectType& operator=(const ObjectType&) = delete;
  virtual ~ObjectType() = default;

  [[nodiscard]] const Type& layout() const { return layout_; }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Makes an object with its initial value in raw storage.
  virtual void construct(void* storage) const = 0;
  virtual void destroy(void* object) const noexcept = 0;
  /// What `construct` copies, from which a member that stored bytes lack takes its value. Null for a value-initialized
  /// one.
  [[nodiscard]] virtual const void* initial() const { return nullptr; }

 private:
  const Type& layout_;
  std::size_t size_;
};

template <class T>
class ObjectTypeOf final : public ObjectType {
  static_assert(alignof(T) <= alignment, "millrace cannot store an over-aligned type; drop its alignas");

 public:
  explicit ObjectTypeOf(T initial = T()) : ObjectType(type_of<T>(), sizeof(T)), initial_(std::move(initial)) {}
  void construct(void* storage) const override { std::construct_at(static_cast<T*>(storage), initial_); }
  void destroy(void* object) const noexcept override { std::destroy_at(static_cast<T*>(object)); }
  [[nodiscard]] const void* initial() const override { return &initial_; }

 private:
  T initial_;
};

/// The type whose objects start value-initialized.
template <class T>
const ObjectType& object_type() {
  static const ObjectTypeOf<T> type;
  return type;
}

/// One object outside any store, to decode or merge into.
class Scratch {
 public:
  explicit Scratch(const ObjectType& type);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] void* get() const { return storage_.get(); }

  /// Gives it its initial value again.
  void* reset();

 private:
  const ObjectType& type_;
  std::unique_ptr<std::max_align_t[]> storage_;
  bool alive_ = false;
};

}  // namespace millrace::detail
