// Part 'F' of the store without a name holds the fragments. The key is the topic as bytes, and then the partition, the
// writing task and the fragment's number, all sortable. The object is a string, the fragment.
#include <millrace/engine/shuffle/fragment_store.hpp>

namespace millrace::detail {

FragmentStore::FragmentStore(TaskState& state, const std::string& topic, std::int32_t partition)
    : store_(state.open("", 'F', object_type<std::string>(), Store::Keep::cold)) {
  wire::append_bytes(topic, input_);
  wire::append_sortable(partition, input_);
}

std::string FragmentStore::prefix_of(std::int64_t writer) const {
  std::string prefix = input_;
  wire::append_sortable(writer, prefix);
  return prefix;
}

void FragmentStore::add(const FrameReader::Item& fragment) {
  // Fragments are left over if the `skip` command has passed over their item.
  if (fragment.fragments == 0) std::ignore = take_value(fragment);
  std::string key = prefix_of(fragment.writer);
  wire::append_sortable(fragment.fragments, key);
  store_.put(key).as<std::string>() = fragment.value;
}

std::optional<std::string> FragmentStore::take_value(const FrameReader::Item& item) {
  const std::string prefix = prefix_of(item.writer);
  std::string value;
  std::int64_t count = 0;
  for (Store::Cursor cursor = store_.scan(prefix, prefix.size()); cursor.entry() != nullptr; cursor.next(), ++count) {
    value += std::exchange(cursor.entry()->as<std::string>(), {});
    store_.erase(*cursor.entry());
  }
  return count == item.fragments ? std::optional(std::move(value)) : std::nullopt;
}

}  // namespace millrace::detail
