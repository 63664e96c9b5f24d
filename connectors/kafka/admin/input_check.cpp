#include <millrace/connectors/kafka/admin/input_check.hpp>

#include <millrace/engine/io/transaction.hpp>
#include <millrace/engine/recovery/compatibility.hpp>

namespace millrace::detail::kafka {

InputCheck::InputCheck(Admin& admin, const Plan& plan, Topics& topics) : admin_(admin), sources_(plan.source_topics()) {
  for (const Subtopology& subtopology : plan.subtopologies()) {
    for (const PlannedInput& input : subtopology.inputs)
      known_[inputs_.emplace_back(input.topic)] = topics.input(input.topic).traits();
  }
}

std::function<void()> InputCheck::begin() {
  return [this, answer = admin_.begin_describing(sources_)] {
    try {
      compare(answer());
    } catch (const NoAnswer& no_answer) {
      throw TransactionLost(no_answer.what());
    }
  };
}

void InputCheck::poll() { compare(admin_.describe_later(inputs_)); }

void InputCheck::compare(const Descriptions& found) const {
  for (const auto& [name, topic] : found) {
    const InputTopic::Traits& known = known_.at(name);
    if (topic.id != known.id) throw SystemFault(created_anew(name));
    if (topic.partitions > known.partitions) throw SystemFault(gained_partitions(name, known.partitions));
  }
}

}  // namespace millrace::detail::kafka
