#pragma once

#include <cstddef>
#include <memory>

#include <millrace/codec/reflect/type.hpp>

namespace millrace::detail {

/// Stores hold objects of the user's types, but their code should be compiled only once. This interface erases the
/// type: it gives the size and layout of an object, and constructs and destroys objects in raw memory.
class ObjectType {
 public:
  static constexpr std::size_t alignment = alignof(std::max_align_t);

  ObjectType(const Type& layout, std::size_t size) : layout_(layout), size_(size) {}
  ObjectType(const ObjectType&) = delete;
  ObjectType& operator=(const ObjectType&) = delete;
  virtual ~ObjectType() = default;

  [[nodiscard]] const Type& layout() const { return layout_; }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Constructs an object with the initial value in raw storage.
  virtual void construct(void* storage) const = 0;
  virtual void destroy(void* object) const noexcept = 0;
  /// Returns the initial value that `construct` copies, or null if objects are value-initialized. A member that is
  /// missing from stored bytes is copied from this value.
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

/// Returns the `ObjectType` for value-initialized objects of type `T`.
template <class T>
const ObjectType& object_type() {
  static const ObjectTypeOf<T> type;
  return type;
}

/// Owns one object outside any store, as a place to decode or merge into.
class Scratch {
 public:
  explicit Scratch(const ObjectType& type);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] void* get() const { return storage_.get(); }

  /// Gives the object its initial value again, and returns it.
  void* reset();

 private:
  const ObjectType& type_;
  std::unique_ptr<std::max_align_t[]> storage_;
  bool alive_ = false;
};

}  // namespace millrace::detail
