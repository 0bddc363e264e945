#include "drift/recorder/names.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "drift/recorder/nvtx.h"

namespace lastbit::drift::recorder {
namespace {

constexpr std::size_t most_forwards = std::size_t{1} << 20U;

// What a thread is in the middle of. Each scope is the outermost of its kind.
struct Doing {
  const void* operation_scope = nullptr;
  const Names::Kind* kind = nullptr;
  const Stack* stack = nullptr;
  const void* frame = nullptr;
  std::uint32_t operation = 0;

  const void* backward_scope = nullptr;
  const Names::Kind* node = nullptr;
  Names::Forward forward{};

  const void* step_scope = nullptr;
  bool is_step_captured = false;

  std::int64_t next_node = 0;
  bool has_torch = false;
};

thread_local Doing doing;

const Stack& no_stack() {
  static const auto* const empty = new Stack;
  return *empty;
}

// An operation that runs Python code, as for a subclass of tensor, can do anything there.
bool is_plainly_in_operation() {
  return doing.operation_scope != nullptr && doing.frame == python::top_frame();
}

wire::Phase phase_at(const Stack& stack) {
  if (!doing.has_torch) return wire::Phase::none;
  if (doing.backward_scope != nullptr) return wire::Phase::backward;
  // A step may call a closure, which runs the model.
  if (doing.step_scope != nullptr && !stack.is_in_module && !torch::records_gradients())
    return wire::Phase::optimizer;
  return stack.is_in_module || stack.is_compiled || torch::records_gradients() ? wire::Phase::forward
                                                                               : wire::Phase::none;
}

}  // namespace

bool Names::is_inside_operation(const void* ending) {
  return doing.operation_scope != nullptr && doing.operation_scope != ending;
}

// The overload is null for what is no operation.
const Names::Kind* Names::kind_of(std::string_view name, const char* overload) {
  if (overload != nullptr && !python::can_be_asked()) overload = nullptr;
  const std::uint64_t key =
      wire::checksum_of(name) + (overload == nullptr ? 0 : hashing::mixed(wire::checksum_of(overload)));
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = kinds_.find(key); found != kinds_.end()) return &found->second;
  }
  Kind kind{std::string(name), name.starts_with("aten::")};
  kind.is_pure = kind.is_aten && overload != nullptr && python::is_pure(kind.name.c_str(), overload);
  // That for copies puts its sources first.
  kind.writes_first_list =
      name.starts_with("aten::_foreach_") && name.ends_with('_') && !contains(name, "copy");
  kind.makes_results = kind.is_pure && !contains(name, "empty");
  constexpr std::array with_padding{"attention", "ctc", "embedding_bag", "rnn", "lstm", "gru"};
  kind.leaves_gaps =
      std::ranges::any_of(with_padding, [&](const char* word) { return contains(name, word); });
  const std::scoped_lock lock(mutex_);
  return &kinds_.try_emplace(key, kind).first->second;
}

// Those that this thread has made since it last looked. A null stack is the current one.
void Names::note_new_nodes(const Stack* stack, const Kind* kind) {
  const std::int64_t next = torch::next_node();
  if (next == doing.next_node) return;
  const Forward made{std::exchange(doing.next_node, next), next,
                     stack == nullptr ? stacks_.current(true) : stack, kind};
  const std::scoped_lock lock(mutex_);
  std::deque<Forward>& own = forwards_[torch::thread()];
  own.push_back(made);
  if (own.size() > most_forwards) own.pop_front();
}

void Names::enter_node(const TorchScope& scope) {
  doing.node = kind_of(scope.name, nullptr);
  doing.forward = {};
  const auto [thread, number] = scope.node.value_or(std::pair<std::uint64_t, std::int64_t>());
  const std::scoped_lock lock(mutex_);
  const auto own = forwards_.find(thread);
  if (own == forwards_.end()) return;
  // There are at most as many entries as nodes.
  const std::deque<Forward>& all = own->second;
  const std::int64_t most_back =
      std::clamp<std::int64_t>(all.back().end_node - std::max<std::int64_t>(number, 0), 0, std::ssize(all));
  const auto found =
      std::ranges::upper_bound(all.end() - most_back, all.end(), number, {}, &Forward::end_node);
  if (found != all.end() && found->first_node <= number) doing.forward = *found;
}

void Names::enter(const TorchScope& scope) {
  doing.has_torch = true;
  // An operation's name lies in its schema, so its address tells the overload too.
  auto& recent = Recent<const Kind*, 10>::of_this_thread();
  const auto key = std::bit_cast<std::uint64_t>(scope.name);
  if (const Kind** known = recent.find(key);
      known != nullptr && !scope.is_users_range && (*known)->name == scope.name)
    return enter_operation(scope, *known);
  const std::string_view name = scope.name;
  if (scope.node) {
    if (doing.backward_scope == nullptr) doing.backward_scope = scope.identity;
    enter_node(scope);
  } else if (name.starts_with("autograd::engine::")) {
    // It spans a node, and the sums of the gradients that the node gives.
    if (doing.backward_scope == nullptr) doing.backward_scope = scope.identity;
  } else if (name.starts_with("Optimizer.step#")) {
    if (doing.step_scope == nullptr) doing.step_scope = scope.identity;
  } else if (!scope.is_users_range && contains(name, "::") && !contains(name, " ") &&
             !name.starts_with("profiler::")) {
    enter_operation(scope, recent.keep(key, kind_of(name, torch::overload_of(scope))));
  }
}

void Names::enter_operation(const TorchScope& scope, const Kind* kind) {
  // A gradient has the stack of its forward operation, unless that is being run again.
  const bool is_gradient = doing.forward.stack != nullptr && python::top_frame() == nullptr;
  const Stack* stack = is_gradient ? &no_stack() : stacks_.current(true);
  note_new_nodes(stack, nullptr);
  doing.kind = kind;
  doing.stack = stack;
  doing.frame = python::top_frame();
  doing.operation = ++operations_;
  doing.operation_scope = scope.identity;
}

void Names::leave(const void* scope) {
  if (scope == doing.operation_scope) {
    doing.operation_scope = nullptr;
    return note_new_nodes(doing.stack, doing.kind);
  }
  if (scope == doing.backward_scope) {
    doing.backward_scope = nullptr;
    doing.node = nullptr;
    doing.forward = {};
  } else if (scope == doing.step_scope) {
    doing.step_scope = nullptr;
    steps_ += std::exchange(doing.is_step_captured, false) ? 0 : 1;
  }
  note_new_nodes(nullptr, nullptr);
}

void Names::describe(NewTensor& tensor) {
  if (!is_plainly_in_operation()) return;
  tensor.operation = doing.operation;
  // Other types serve as workspaces too.
  tensor.is_result = doing.kind->makes_results &&
                     (hashing::is_float(tensor.element) || tensor.element == hashing::Element::index);
  tensor.is_overwritten = tensor.is_result && !doing.kind->leaves_gaps;
}

Caller Names::caller(bool is_captured) {
  const bool is_plain = is_plainly_in_operation();
  const Kind* kind = doing.operation_scope == nullptr ? nullptr : doing.kind;
  const Stack* own = is_plain ? doing.stack : stacks_.current(false);
  if (doing.step_scope != nullptr && is_captured) doing.is_step_captured = true;
  const wire::Phase phase = phase_at(*own);
  // Checkpointing runs modules again during backward.
  const bool is_gradient = doing.node != nullptr && !(own->is_in_module && torch::records_gradients());
  const Stack* stack = is_gradient && doing.forward.stack != nullptr ? doing.forward.stack : own;
  const Kind* node = is_gradient ? doing.node : nullptr;
  if (is_gradient) kind = doing.forward.kind;
  const OpenRanges ranges = open_ranges();
  const std::string_view module = stack->module.empty() ? ranges.programs : stack->module;

  std::uint64_t key = (2 * static_cast<std::uint64_t>(phase)) + (own->is_compiled ? 1 : 0);
  for (const void* part : std::initializer_list<const void*>{stack, kind, node})
    key = hashing::mixed(key + std::bit_cast<std::uint64_t>(part));
  for (const std::string_view range : {ranges.programs, ranges.librarys})
    key = hashing::mixed(key + (range.empty() ? 0 : wire::checksum_of(range)));
  const Caller within = is_plain
                            ? Caller{0,
                                     {doing.operation, doing.kind->is_pure, doing.kind->writes_first_list},
                                     doing.kind->is_aten}
                            : Caller{};
  auto& recent = Recent<std::uint32_t, 14>::of_this_thread();
  if (const std::uint32_t* site = recent.find(key)) return {*site, within.operation, within.is_in_aten};
  const std::scoped_lock lock(mutex_);
  const auto [site, is_new] = sites_.try_emplace(key, sites_.size() + 1);
  if (is_new) {
    std::string operation =
        kind == nullptr ? std::string(own->is_compiled ? "torch.compile" : ranges.librarys) : kind->name;
    if (node != nullptr)
      operation = kind == nullptr ? node->name : fmt::format("{} of {}", node->name, kind->name);
    journal_.add(wire::Type::site, wire::bytes_of(wire::Site{site->second, phase, own->is_compiled}),
                 fmt::format("{1}{0}{2}{0}{3}", '\0', module, operation, stack->frames));
  }
  return {recent.keep(key, site->second), within.operation, within.is_in_aten};
}

}  // namespace lastbit::drift::recorder
