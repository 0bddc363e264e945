#include "drift/recording/divergence.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace lastbit::drift {
namespace {

// The slots that two partners have in common. A structure among the arguments often holds stale pointers,
// which only one of them has, or which lead to memory of another size.
void common_slots(const Recording& a, const Event& one, const Recording& b, const Event& other,
                  std::vector<Pair>& pairs) {
  pairs.clear();
  const std::span own = a.slots_of(one);
  const std::span others = b.slots_of(other);
  const auto add = [&](std::size_t i, std::size_t j) {
    pairs.push_back({static_cast<Index>(one.first_slot + i), static_cast<Index>(other.first_slot + j)});
  };
  if (one.kernel == none || a.kernels[one.kernel].symbol == b.kernels[other.kernel].symbol) {
    const auto is_plain = [&](std::uint32_t key) {
      return one.kernel == none ||
             std::ranges::any_of(a.kernels[one.kernel].parameters,
                                 [&](wire::Parameter p) { return p.offset == key && p.size == 8; });
    };
    for (std::size_t i = 0; i < own.size(); ++i) {
      const auto found = i < others.size() && others[i].key == own[i].key
                             ? others.begin() + std::ssize(own.first(i))
                             : std::ranges::find(others, own[i].key, &Slot::key);
      if (found != others.end() && (found->size == own[i].size || is_plain(own[i].key) ||
                                    (found->is_written() && own[i].is_written())))
        add(i, found - others.begin());
    }
    return;
  }
  // The signature changed, so go by contents, and then by size.
  std::vector<bool> taken_a(own.size());
  std::vector<bool> taken_b(others.size());
  for (const bool by_contents : {true, false}) {
    for (std::size_t i = 0; i < own.size(); ++i) {
      for (std::size_t j = 0; j < others.size() && !taken_a[i]; ++j) {
        if (taken_b[j] || own[i].size != others[j].size || own[i].is_written() != others[j].is_written() ||
            (by_contents && own[i].before != others[j].before))
          continue;
        taken_a[i] = taken_b[j] = true;
        add(i, j);
      }
    }
  }
}

// Partners that leave memory different, or hand the host different bytes.
struct Node {
  DifferenceSource source;
  Index first_output = 0;  // In Tracer::outputs_.
  Index output_count = 0;
  Index first_edge = 0;  // In Tracer::edges_.
  Index edge_count = 0;
  bool is_result = false;
};

// The earlier node whose output an input is.
struct Edge {
  Index node;
  Pair output;
};

class Tracer {
 public:
  Tracer(const Recording& a, const Recording& b)
      : a_(a),
        b_(b),
        aligned_(align(a, b)),
        node_of_(a.events.size(), none),
        is_paired_{std::vector<bool>(a.slots.size()), std::vector<bool>(b.slots.size())} {}

  Divergence run() {
    for (Index e = 0; e < a_.events.size(); ++e)
      aligned_.in_b[e] == none ? found_.only_in_a.push_back(e) : find_outputs(e);
    for (Index e = 0; e < b_.events.size(); ++e) {
      if (aligned_.in_a[e] == none) found_.only_in_b.push_back(e);
    }
    count_unpaired_results(a_, b_, 0);
    count_unpaired_results(b_, a_, 1);
    for (Node& node : nodes_) explain_inputs(node);
    mark_what_reaches_the_host();
    collect_sources();
    return std::move(found_);
  }

 private:
  [[nodiscard]] bool differs_before(Pair slot) const {
    return a_.slots[slot.a].before != b_.slots[slot.b].before ||
           a_.slots[slot.a].size != b_.slots[slot.b].size;
  }
  [[nodiscard]] bool differs_after(Pair slot) const {
    return a_.slots[slot.a].after != b_.slots[slot.b].after || a_.slots[slot.a].size != b_.slots[slot.b].size;
  }

  void find_outputs(Index e) {
    const Event& event = a_.events[e];
    Node node{{.event = {e, aligned_.in_b[e]}}, static_cast<Index>(outputs_.size())};
    const Event& partner = b_.events[node.source.event.b];
    bool is_for_host = false;
    std::optional<Pair> sure_result;
    common_slots(a_, event, b_, partner, slots_);
    for (const Pair slot : slots_) {
      const Slot& own = a_.slots[slot.a];
      const Slot& other = b_.slots[slot.b];
      is_paired_[0][slot.a] = is_paired_[1][slot.b] = true;
      const bool is_result = a_.is_result(event, own) || b_.is_result(partner, other);
      const bool is_written = event.action != Action::to_host && (own.is_written() || other.is_written());
      is_for_host = is_for_host || is_result;
      if ((!is_result && !is_written) || !differs_after(slot)) continue;
      outputs_.push_back(slot);
      if (node.output_count++ == 0 || is_result || own.is_payload()) node.source.output = slot;
      node.is_result = node.is_result || is_result;
      if (is_result && !own.holds_addresses() && !other.holds_addresses()) sure_result = slot;
    }
    found_.paired_launches += event.action == Action::launch ? 1 : 0;
    found_.paired_results += is_for_host ? 1 : 0;
    if (node.output_count == 0) return;
    found_.differing_launches += event.action == Action::launch ? 1 : 0;
    if (node.is_result) ++(sure_result ? found_.differing_results : found_.doubtful_results);
    node.source.output = sure_result.value_or(node.source.output);
    if (sure_result && !found_.first_result) found_.first_result = node.source;
    node_of_[e] = nodes_.size();
    nodes_.push_back(node);
  }

  // To read the same bytes once more, as a polling loop does, is no further result.
  void count_unpaired_results(const Recording& own, const Recording& other, std::size_t side) {
    std::multiset<std::pair<std::uint64_t, std::uint64_t>> lone;
    for (const Event& event : own.events) {
      for (Index s = event.first_slot; s < event.first_slot + event.slot_count; ++s) {
        const Slot& slot = own.slots[s];
        if (!is_paired_.at(side)[s] && own.is_result(event, slot)) lone.emplace(slot.size, slot.after);
      }
    }
    for (const Event& event : other.events) {
      for (const Slot& slot : other.slots_of(event)) {
        if (!lone.empty() && other.is_result(event, slot)) lone.erase({slot.size, slot.after});
      }
    }
    found_.unpaired_results += lone.size();
  }

  // Links the input to the writer's node, if that left these two allocations different.
  bool link(Index writer_in_a, Pair input) {
    if (writer_in_a == none || node_of_[writer_in_a] == none) return false;
    const Node& writer = nodes_[node_of_[writer_in_a]];
    for (const Pair output : std::span(outputs_).subspan(writer.first_output, writer.output_count)) {
      if (a_.slots[output.a].allocation != a_.slots[input.a].allocation ||
          b_.slots[output.b].allocation != b_.slots[input.b].allocation)
        continue;
      edges_.push_back({node_of_[writer_in_a], output});
      return true;
    }
    return false;
  }

  // How a differing input came about. Nothing if it is a stale pointer's noise.
  std::optional<std::pair<Start, Pair>> explain(const DifferenceSource& source, Pair input) {
    const Slot& own = a_.slots[input.a];
    const Slot& other = b_.slots[input.b];
    const Allocation& allocation = a_.allocations[own.allocation];
    const bool is_unwritten = own.origin == Origin::fresh && other.origin == Origin::fresh;
    if (own.origin == Origin::outside || other.origin == Origin::outside ||
        (is_unwritten && allocation.is_shared_with_host()))
      return {{allocation.is_shared_with_host() ? Start::host_input : Start::unseen_writer, {}}};
    if (is_unwritten) {
      if (own.size != other.size) return std::nullopt;
      return {{allocation.memory == Memory::variable ? Start::host_input : Start::fresh_memory, {}}};
    }
    if (own.writer != none && aligned_.in_b[own.writer] == none)
      return {{Start::extra_event, {own.writer, none}}};
    const Index other_writer = other.writer == none ? none : aligned_.in_a[other.writer];
    if (other.writer != none && other_writer == none) return {{Start::extra_event, {none, other.writer}}};
    const bool is_linked = link(own.writer, input);
    if ((other_writer != own.writer && link(other_writer, input)) || is_linked) return {{Start::carried, {}}};
    for (const Index writer : {own.writer, other_writer}) {
      if (own.writer != other_writer && writer != none &&
          a_.events[writer].stream != a_.events[source.event.a].stream &&
          a_.events[writer].is_in_graph == a_.events[source.event.a].is_in_graph)
        return {{Start::streams, {writer, none}}};
    }
    return std::nullopt;
  }

  void explain_inputs(Node& node) {
    DifferenceSource& source = node.source;
    const Event& event = a_.events[source.event.a];
    node.first_edge = edges_.size();
    common_slots(a_, event, b_, b_.events[source.event.b], slots_);
    // A difference that is carried outranks a start, which would count a second time what was seen already.
    const auto set = [&](Start start, Pair input, Pair other) {
      if (source.start != Start::equal_inputs && (start != Start::carried || source.start == Start::carried))
        return;
      source.start = start;
      source.input = input;
      source.other = other;
    };
    for (const Pair slot : slots_) {
      if (event.action == Action::to_device && a_.slots[slot.a].is_payload() && differs_after(slot)) {
        edges_.resize(node.first_edge);
        source = {Start::host_input, source.event, slot, slot};
      } else if (differs_before(slot) && !a_.slots[slot.a].is_payload()) {
        if (const auto reason = explain(source, slot)) set(reason->first, slot, reason->second);
      }
    }
    for (const Pair slot : slots_) {
      const Pair rival{a_.slots[slot.a].rival, b_.slots[slot.b].rival};
      if (rival.a != none || rival.b != none) set(Start::streams, slot, rival);
    }
    node.edge_count = edges_.size() - node.first_edge;
  }

  void mark_what_reaches_the_host() {
    std::vector<Index> waiting;
    for (Index n = 0; n < nodes_.size(); ++n) {
      nodes_[n].source.reaches_host = nodes_[n].is_result;
      if (nodes_[n].is_result) waiting.push_back(n);
    }
    while (!waiting.empty()) {
      const Node& node = nodes_[waiting.back()];
      waiting.pop_back();
      for (const Edge& edge : std::span(edges_).subspan(node.first_edge, node.edge_count)) {
        DifferenceSource& earlier = nodes_[edge.node].source;
        if (std::exchange(earlier.reaches_host, true)) continue;
        if (earlier.start != Start::host_input) earlier.output = edge.output;
        waiting.push_back(edge.node);
      }
    }
  }

  void collect_sources() {
    std::map<std::tuple<Start, Action, std::string_view, bool>, std::size_t> places;
    std::vector<DifferenceSource>& sources = found_.sources;
    bool has_results = false;
    for (Node& node : nodes_) {
      DifferenceSource& source = node.source;
      source.follows_host = has_results;
      has_results = has_results || node.is_result;
      const Event& event = a_.events[source.event.a];
      if (source.start == Start::carried && (event.kernel == none || !source.reaches_host)) continue;
      const bool is_apart = source.follows_host && source.start == Start::host_input;
      const auto [place, is_new] = places.try_emplace(
          {source.start, event.action,
           event.kernel == none ? "" : std::string_view(a_.kernels[event.kernel].symbol), is_apart},
          sources.size());
      if (is_new) {
        sources.push_back(source);
        continue;
      }
      DifferenceSource& group = sources[place->second];
      source.count = ++group.count;
      if (source.reaches_host && !group.reaches_host) group = source;
    }
    std::ranges::stable_sort(sources, {},
                             [](const DifferenceSource& s) { return std::pair(!s.reaches_host, s.event.a); });
  }

  const Recording& a_;
  const Recording& b_;
  Alignment aligned_;
  std::vector<Index> node_of_;
  std::array<std::vector<bool>, 2> is_paired_;  // For each slot.
  std::vector<Node> nodes_;
  std::vector<Pair> outputs_;
  std::vector<Edge> edges_;
  std::vector<Pair> slots_;
  Divergence found_;
};

}  // namespace

Divergence find_divergence(const Recording& a, const Recording& b) { return Tracer(a, b).run(); }

}  // namespace lastbit::drift
