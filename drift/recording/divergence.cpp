#include "drift/recording/divergence.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include "drift/recording/detours.h"

namespace lastbit::drift {
namespace {

// Partners that leave memory different, or hand the host different bytes.
struct Node {
  DifferenceSource source;
  Index first_output = 0;  // In Tracer::outputs_.
  Index output_count = 0;
  Index first_edge = 0;  // In Tracer::edges_.
  Index edge_count = 0;
  bool is_result = false;
  std::vector<std::pair<Side, Index>>
      detours;  // Slots whose contents differ by way of events without partners.
};

// The earlier node whose output an input is.
struct Edge {
  Index node;
  Pair output;

  bool operator==(const Edge& other) const { return node == other.node && output.a == other.output.a; }
};

struct PoolWrite {
  Index slot = none;  // In the first recording.
  std::vector<Edge> edges;
};

class Tracer {
 public:
  Tracer(const Recording& a, const Recording& b)
      : a_(a),
        b_(b),
        pairs_(a, b),
        node_of_(a.events.size(), none),
        is_paired_{std::vector<bool>(a.slots.size()), std::vector<bool>(b.slots.size())},
        is_pool_(a.allocations.size()) {
    for (const Slot& slot : a.slots) is_pool_[slot.allocation] = is_pool_[slot.allocation] || slot.is_part();
  }

  Divergence run() {
    for (Index e = 0; e < a_.events.size(); ++e)
      pairs_.partner_of(0, e) == none ? found_.only_in_a.push_back(e) : find_outputs(e);
    for (Index e = 0; e < b_.events.size(); ++e) {
      if (pairs_.partner_of(1, e) == none) found_.only_in_b.push_back(e);
    }
    count_unpaired_results(a_, b_, 0);
    count_unpaired_results(b_, a_, 1);
    Detours detours(pairs_, [&](Index e) { return node_of_[e] != none; });
    detours_ = &detours;
    for (Index e = 0; e < a_.events.size(); ++e) {
      if (node_of_[e] != none) explain_inputs(nodes_[node_of_[e]]);
      follow_pools(e);
    }
    mark_what_reaches_the_host();
    collect_sources();
    return std::move(found_);
  }

 private:
  [[nodiscard]] bool differs(Pair slot, std::uint64_t Slot::* when) const {
    return a_.slots[slot.a].*when != b_.slots[slot.b].*when || !pairs_.have_same_size(slot);
  }
  [[nodiscard]] bool differs_before(Pair slot) const { return differs(slot, &Slot::before); }
  // A window also holds other buffers. A hash is a sum over words, so equal writes change it by equal
  // amounts.
  [[nodiscard]] bool differs_after(Pair slot) const {
    const Slot& own = a_.slots[slot.a];
    const Slot& other = b_.slots[slot.b];
    return differs(slot, &Slot::after) &&
           (own.extent != wire::Extent::window || own.after - own.before != other.after - other.before);
  }

  // Keeps the writes that may still differ in each pool.
  void follow_pools(Index e) {
    const Event& event = a_.events[e];
    const auto is_in_pool = [&](const Slot& slot) { return is_pool_[slot.allocation] && !slot.is_payload(); };
    if (std::ranges::none_of(a_.slots_of(event), is_in_pool)) return;
    slots_.clear();
    if (pairs_.partner_of(0, e) != none) pairs_.common_slots({e, pairs_.partner_of(0, e)}, slots_);
    for (const Pair pair : slots_) {
      const Slot& slot = a_.slots[pair.a];
      if (!is_in_pool(slot) || differs(pair, &Slot::after)) continue;
      std::erase_if(in_pools_[slot.allocation], [&](const auto& entry) {
        return entry.first >= slot.start() &&
               entry.first + a_.slots[entry.second.slot].size <= slot.start() + slot.size;
      });
    }
    // A write that the other run lacks passes on whatever differed among its event's inputs.
    for (Index s = event.first_slot; s < event.first_slot + event.slot_count; ++s) {
      if (is_paired_[0][s] || !a_.slots[s].is_written() || !is_in_pool(a_.slots[s])) continue;
      std::vector<Edge> edges;
      for (const Slot& input : a_.slots_of(event)) append_each_once(edges, edges_in_pool(input));
      if (!edges.empty()) in_pools_[a_.slots[s].allocation][a_.slots[s].start()] = {s, edges};
    }
    if (node_of_[e] == none) return;
    const Node& node = nodes_[node_of_[e]];
    for (const Pair output : std::span(outputs_).subspan(node.first_output, node.output_count)) {
      const Slot& slot = a_.slots[output.a];
      if (is_in_pool(slot)) in_pools_[slot.allocation][slot.start()] = {output.a, {{node_of_[e], output}}};
    }
  }

  // Where buffers have no known ends, any of those writes that overlaps the input may be why it differs.
  std::vector<Edge> edges_in_pool(const Slot& input) {
    std::vector<Edge> edges;
    for (const auto& [start, write] : in_pools_[input.allocation]) {
      if (a_.slots[write.slot].overlaps(input)) append(edges, write.edges);
    }
    return edges;
  }

  void find_outputs(Index e) {
    const Event& event = a_.events[e];
    Node node{{.event = {e, pairs_.partner_of(0, e)}}, static_cast<Index>(outputs_.size())};
    const Event& partner = b_.events[node.source.event.b];
    bool is_for_host = false;
    std::optional<Pair> sure_result;
    pairs_.common_slots(node.source.event, slots_);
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
      if (is_result) node.source.keys.push_back(own.key);
      if (is_result && !own.holds_addresses() && !other.holds_addresses()) sure_result = slot;
    }
    found_.paired_launches += event.action == Action::launch ? 1 : 0;
    found_.paired_results += is_for_host ? 1 : 0;
    if (event.kernel != none &&
        (!a_.sites[event.site].module.empty() || !b_.sites[partner.site].module.empty()))
      found_.named_launches.push_back({node.source.event, node.source.output});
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

  bool takes_detour(Node& node, Side side, Index slot) const {
    if (!detours_->carries_difference(side, pairs_.recording(side).slots[slot])) return false;
    node.detours.emplace_back(side, slot);
    return true;
  }

  [[nodiscard]] bool is_changed(Pair events) const {
    const Event& one = a_.events[events.a];
    const Event& other = b_.events[events.b];
    if (pairs_.run_other_kernels(events)) return true;
    if (one.kernel == none) return false;
    // The code of a kernel that was loaded before the recorder is not known.
    const auto& [own, others] = std::tie(a_.kernels[one.kernel], b_.kernels[other.kernel]);
    return one.shape != other.shape ||
           (own.module != none && others.module != none && own.code != others.code);
  }

  // How a differing input came about. Nothing if it is a stale pointer's noise.
  std::optional<std::pair<Start, Pair>> explain(Node& node, Pair input) {
    const DifferenceSource& source = node.source;
    const Slot& own = a_.slots[input.a];
    const Slot& other = b_.slots[input.b];
    const Allocation& allocation = a_.allocations[own.allocation];
    if (const std::vector<Edge> edges = own.is_part() ? edges_in_pool(own) : std::vector<Edge>{};
        !edges.empty()) {
      append(edges_, edges);
      return {{Start::carried, {}}};
    }
    const bool is_unwritten = own.origin == Origin::fresh && other.origin == Origin::fresh;
    if (own.origin == Origin::outside || other.origin == Origin::outside ||
        (is_unwritten && allocation.is_shared_with_host()))
      return {{allocation.is_shared_with_host() ? Start::host_input : Start::unseen_writer, {}}};
    if (is_unwritten) {
      if (own.size != other.size || own.is_part()) return std::nullopt;
      return {{allocation.memory == Memory::variable ? Start::host_input : Start::fresh_memory, {}}};
    }
    // A workspace that is older than the recording may have been written with the bytes that it held already.
    if (own.is_workspace && other.is_workspace && (own.writer == none) != (other.writer == none) &&
        (takes_detour(node, 0, input.a) || takes_detour(node, 1, input.b)))
      return {{Start::carried, {}}};
    const Index other_writer = other.writer == none ? none : pairs_.partner_of(1, other.writer);
    const Pair extra{own.writer != none && pairs_.partner_of(0, own.writer) == none ? own.writer : none,
                     other_writer == none ? other.writer : none};
    if (extra.a != none || extra.b != none) {
      const bool takes_first = takes_detour(node, 0, input.a);
      if (takes_detour(node, 1, input.b) || takes_first) return {{Start::carried, {}}};
      // What a changed launch overwrites may be left from a trial run, or from another use of the buffer.
      if ((own.is_written() || other.is_written()) && is_changed(source.event)) return std::nullopt;
      return {{Start::extra_event, extra.a != none ? Pair{extra.a, none} : extra}};
    }
    const bool is_linked = link(own.writer, input);
    if ((other_writer != own.writer && link(other_writer, input)) || is_linked) return {{Start::carried, {}}};
    for (const Index writer : {own.writer, other_writer}) {
      if (own.writer != other_writer && writer != none &&
          a_.events[writer].stream != a_.events[source.event.a].stream &&
          a_.events[writer].is_in_graph == a_.events[source.event.a].is_in_graph)
        return {{Start::streams, {writer, none}}};
    }
    // Around launches that only one run has, partners may be off by one.
    const bool has_gaps = !found_.only_in_a.empty() || !found_.only_in_b.empty();
    if (has_gaps && takes_detour(node, 0, input.a) && takes_detour(node, 1, input.b))
      return {{Start::carried, {}}};
    return std::nullopt;
  }

  void explain_inputs(Node& node) {
    DifferenceSource& source = node.source;
    const Event& event = a_.events[source.event.a];
    node.first_edge = edges_.size();
    pairs_.common_slots(source.event, slots_);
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
        node.detours.clear();
        source = {Start::host_input, source.event, slot, slot, {}, {}, {}, source.keys};
      } else if (differs_before(slot) && !a_.slots[slot.a].is_payload() &&
                 !is_leftover(a_, event, a_.slots[slot.a]) &&
                 !is_leftover(b_, b_.events[source.event.b], b_.slots[slot.b])) {
        const auto reason = explain(node, slot);
        if (reason) set(reason->first, slot, reason->second);
        source.has_other_operands = source.has_other_operands || (!reason && !a_.slots[slot.a].is_part());
      }
    }
    // Other kernels take other inputs.
    for (const Side side : {0, 1}) {
      const Recording& own = pairs_.recording(side);
      const Event& user = own.events[side == 0 ? source.event.a : source.event.b];
      for (Index s = user.first_slot;
           s < user.first_slot + user.slot_count && pairs_.run_other_kernels(source.event); ++s) {
        if (!is_paired_.at(side)[s] && !is_leftover(own, user, own.slots[s]) && takes_detour(node, side, s))
          set(Start::carried, {}, {});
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
    const auto follow = [&](const Edge& edge) {
      DifferenceSource& earlier = nodes_[edge.node].source;
      append_once(earlier.keys, a_.slots[edge.output.a].key);
      if (std::exchange(earlier.reaches_host, true)) return;
      if (earlier.start != Start::host_input) earlier.output = edge.output;
      waiting.push_back(edge.node);
    };
    while (!waiting.empty()) {
      const Node& node = nodes_[waiting.back()];
      waiting.pop_back();
      std::ranges::for_each(std::span(edges_).subspan(node.first_edge, node.edge_count), follow);
      for (const std::pair<Side, Index>& detour : node.detours) {
        const Side side = detour.first;
        detours_->walk_back(side, pairs_.recording(side).slots[detour.second],
                            [&](Index writer, const Slot& taken) { follow(edge_to(side, writer, taken)); });
      }
    }
  }

  [[nodiscard]] Edge edge_to(Side side, Index writer, const Slot& taken) const {
    const Index node = node_of_[side == 0 ? writer : pairs_.partner_of(1, writer)];
    const std::span outputs =
        std::span(outputs_).subspan(nodes_[node].first_output, nodes_[node].output_count);
    const auto found = std::ranges::find(outputs, taken.allocation, [&](Pair own) {
      return side == 0 ? a_.slots[own.a].allocation : b_.slots[own.b].allocation;
    });
    return {node, found == outputs.end() ? outputs.front() : *found};
  }

  [[nodiscard]] Pair result_of(const DifferenceSource& source) const {
    const auto is_workspace = [&](Pair slot) {
      return a_.slots[slot.a].is_workspace || b_.slots[slot.b].is_workspace;
    };
    if (!is_workspace(source.output)) return source.output;
    const std::uint32_t operation = a_.events[source.event.a].operation;
    Pair last;
    for (Index e = source.event.a;
         e < a_.events.size() && a_.events[e].operation == operation && operation != 0; ++e) {
      if (node_of_[e] != none && !is_workspace(nodes_[node_of_[e]].source.output))
        last = nodes_[node_of_[e]].source.output;
    }
    return last.a == none ? source.output : last;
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
      found_.echoes += source.start == Start::carried ? 1 : 0;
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
    for (DifferenceSource& source : sources) {
      source.measured = result_of(source);
      if (source.start == Start::equal_inputs && a_.events[source.event.a].kernel != none &&
          pairs_.run_other_kernels(source.event))
        source.helpers = {detours_->helpers_of(0, source.event.a), detours_->helpers_of(1, source.event.b)};
    }
    std::ranges::stable_sort(sources, {},
                             [](const DifferenceSource& s) { return std::pair(!s.reaches_host, s.event.a); });
  }

  const Recording& a_;
  const Recording& b_;
  Counterparts pairs_;
  Detours* detours_ = nullptr;
  std::vector<Index> node_of_;
  std::array<std::vector<bool>, 2> is_paired_;  // For each slot.
  std::vector<bool> is_pool_;                   // For each allocation of the first recording.
  std::map<Index, std::map<std::uint64_t, PoolWrite>> in_pools_;  // By allocation and offset.
  std::vector<Node> nodes_;
  std::vector<Pair> outputs_;
  std::vector<Edge> edges_;
  std::vector<Pair> slots_;
  Divergence found_;
};

}  // namespace

Divergence find_divergence(const Recording& a, const Recording& b) { return Tracer(a, b).run(); }

}  // namespace lastbit::drift
