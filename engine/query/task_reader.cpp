#include <millrace/engine/query/task_reader.hpp>

#include <algorithm>

#include <millrace/state/task_state.hpp>

namespace millrace::detail {
namespace {

constexpr std::size_t most_urgent_reads = 64;

}  // namespace

std::string TaskReader::prefix_of(char part) const { return TaskState::prefix_of(store_.name(), part); }

void TaskReader::count_read() {
  if (urgency_ == Urgency::at_once && ++reads_ > most_urgent_reads) throw TakesLonger();
}

void TaskReader::allow_long_work() const {
  if (urgency_ == Urgency::at_once) throw TakesLonger();
}

KeyResult TaskReader::read(std::string_view key) {
  KeyResult found{.key = {std::string(key)}, .partition = 0};
  store_.reader_for(query_).read(*this, key, found);
  return found;
}

bool TaskReader::has_room(std::int64_t start, KeyResult& into) const {
  if (into.cells.size() == most_windows || (!into.cells.empty() && answer_limit_.used_up())) into.next_from = start;
  return !into.next_from;
}

void TaskReader::add_window(ResultCell window, KeyResult& into) {
  answer_limit_.take(window);
  into.cells.push_back(std::move(window));
}

std::set<std::string> TaskReader::keys(std::size_t most) {
  std::set<std::string> keys;
  store_.reader->list_keys(*this, most, keys);
  return keys;
}

bool TaskReader::offer_key(std::string_view key, std::size_t most, std::set<std::string>& keys) {
  if (keys.size() == most && key >= *keys.rbegin()) return false;
  if (keys.emplace(key).second && keys.size() > most) keys.erase(std::prev(keys.end()));
  return true;
}

void TaskReader::add_keys(const std::string& head, std::size_t tail_size, std::size_t most,
                          std::set<std::string>& keys) const {
  const std::string prefix = head + query_.prefix.data;
  const std::string first = query_.after ? std::max(prefix, after_prefix(head + query_.after->data)) : prefix;
  for (const auto cursor = snapshot_.state().scan(prefix, first); cursor->valid();) {
    const std::string key(cursor->key().substr(head.size(), cursor->key().size() - head.size() - tail_size));
    if (!offer_key(key, most, keys)) return;
    tail_size == 0 ? cursor->next() : cursor->seek(after_prefix(head + key));
  }
}

}  // namespace millrace::detail
