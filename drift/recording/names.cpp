#include "drift/recording/names.h"

#include <algorithm>
#include <map>
#include "drift/recording/kernel_code.h"

namespace lastbit::drift {
namespace {

using Module = std::optional<std::string_view>;

std::string_view parent_of(std::string_view module) {
  return contains(module, ".") ? module.substr(0, module.rfind('.')) : "";
}

// The innermost module that holds both.
Module around(Module one, Module other) {
  if (!one || !other) return one ? one : other;
  const auto [own, theirs] = std::ranges::mismatch(*one, *other);
  const std::string_view same = one->substr(0, own - one->begin());
  if ((own == one->end() || *own == '.') && (theirs == other->end() || *theirs == '.')) return same;
  return parent_of(same);
}

Module module_of_weights(const Recording& recording, const Event& event) {
  Module module;
  for (const Slot& slot : recording.slots_of(event))
    module = around(module, recording.allocations[slot.allocation].owner);
  return module;
}

// A kernel that uses no weights lies between the nearest that do: those whose results it takes, and those
// that take its own.
void name_compiled_kernels(Recording& recording) {
  std::vector<Event>& events = recording.events;
  const auto is_compiled = [&](Index e) { return e != none && recording.sites[events[e].site].is_compiled; };
  const auto latest_source = [&](Index e) {
    Index latest = none;
    for (const Slot& slot : recording.slots_of(events[e])) {
      if (!slot.is_written() && is_compiled(slot.writer) && (latest == none || slot.writer > latest))
        latest = slot.writer;
    }
    return latest;
  };
  std::vector<Module> own(events.size());
  std::vector<Module> upstream(events.size());
  for (Index e = 0; e < events.size(); ++e) {
    if (!is_compiled(e)) continue;
    own[e] = module_of_weights(recording, events[e]);
    if (!own[e] && e > 0 && events[e].operation != 0 && events[e].operation == events[e - 1].operation)
      own[e] = own[e - 1];
    upstream[e] = own[e];
    if (const Index source = latest_source(e); !own[e] && source != none) upstream[e] = upstream[source];
  }
  std::vector<Module> downstream(events.size());
  std::map<std::pair<Index, std::string_view>, Index> sites;
  for (Index e = events.size(); e-- > 0;) {
    if (!is_compiled(e)) continue;
    if (own[e]) downstream[e] = own[e];
    for (const Slot& slot : recording.slots_of(events[e])) {
      if (is_compiled(slot.writer) && downstream[e]) downstream[slot.writer] = downstream[e];
    }
    // One side alone tells only whose neighbour it is.
    Module module = own[e] ? own[e] : around(upstream[e], downstream[e]);
    if (!own[e] && module && (!upstream[e] || !downstream[e])) module = parent_of(*module);
    if (!module || module->empty()) continue;
    const auto [site, is_new] = sites.try_emplace({events[e].site, *module}, recording.sites.size());
    if (is_new) {
      Site named = recording.sites[events[e].site];
      named.module = *module;
      recording.sites.push_back(std::move(named));
    }
    events[e].site = site->second;
  }
}

// An event in a graph has the step of its capture. The program's count also misses the steps that a graph
// makes.
void count_steps(Recording& recording) {
  struct Count {
    std::uint32_t outside = 0;
    std::uint32_t in_graphs = 0;
    const Event* last = nullptr;
  };
  std::map<Index, Count> counts;
  const auto is_stepping = [&](const Event& event) {
    return recording.sites[event.site].phase == wire::Phase::optimizer;
  };
  for (Event& event : recording.events) {
    Count& count = counts[event.process];
    const Event* last = std::exchange(count.last, &event);
    if (last != nullptr && is_stepping(*last) &&
        (!is_stepping(event) || event.id < last->id || event.round != last->round))
      ++(last->is_in_graph ? count.in_graphs : count.outside);
    if (!event.is_in_graph) count.outside = event.step;
    event.step = count.outside + count.in_graphs;
  }
}

}  // namespace

void complete_names(Recording& recording) {
  if (std::ranges::any_of(recording.sites, &Site::is_compiled)) name_compiled_kernels(recording);
  count_steps(recording);
}

Strings users_frames(Strings stack) {
  const auto stub =
      std::ranges::find_if(stack, [](const std::string& frame) { return contains(frame, "__device_stub_"); });
  if (stub != stack.end()) {
    // With nvcc, a function that has the kernel's name and line calls the stub.
    auto caller = std::ranges::find_if(
        stub, stack.end(), [](const std::string& frame) { return !contains(frame, "__device_stub_"); });
    const bool has_wrapper = caller != stack.end() && contains(*stub, "__device_stub__Z") &&
                             contains(*stub, caller->substr(caller->rfind(' ') + 1));
    stack.erase(stack.begin(), has_wrapper ? caller + 1 : caller);
  }
  std::erase_if(stack, [](const std::string& frame) {
    return is_in_toolkit(frame) || contains(frame, " in cuda") || contains(frame, " in __cuda") ||
           contains(frame, " in libcudart") || frame.ends_with(" in _start");
  });
  return stack;
}

std::string phase_name(wire::Phase phase) {
  constexpr std::array names{"", "forward", "backward", "optimizer"};
  return names.at(static_cast<unsigned>(phase));
}

void add_names(const Recording& recording, const Event& event, DriftDetails& details) {
  const Site& site = recording.sites[event.site];
  details.module = site.module;
  if (site.phase == wire::Phase::optimizer && site.module.empty())
    details.module = module_of_weights(recording, event).value_or("");
  details.op = site.operation;
  details.phase = phase_name(site.phase);
  details.stack = site.stack;
  if (site.phase != wire::Phase::none || site.operation.starts_with("aten::")) details.step = event.step;
}

}  // namespace lastbit::drift
