#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <millrace/core/error.hpp>
#include <millrace/engine/planner/passes.hpp>

namespace millrace::detail {

void assign_meanings(std::span<const Meaning> meanings, Graph& graph) {
  for (const Meaning& meaning : meanings) {
    std::set<std::string> unknown(meaning.stores.begin(), meaning.stores.end());
    for (Node& node : graph.nodes) {
      auto* op = std::get_if<OperatorNode>(&node.role);
      if (op == nullptr) continue;
      for (StoreDescription& store : op->stores) {
        if (!meaning.stores.empty() && std::ranges::count(meaning.stores, store.name) == 0) continue;
        unknown.erase(store.name);
        const std::string& text = store.meanings.try_emplace(meaning.name, meaning.text).first->second;
        if (text == meaning.text) continue;
        throw SetupError(fmt::format("the meaning '{}' of store '{}' is stated both as '{}' and as '{}'; state it once",
                                     meaning.name, store.name, text, meaning.text));
      }
    }
    if (unknown.empty()) continue;
    throw SetupError(fmt::format("the meaning '{}' is stated for store '{}', and the topology has no such store",
                                 meaning.name, *unknown.begin()));
  }
}

}  // namespace millrace::detail
