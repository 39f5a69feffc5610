#include "sim/cluster.hpp"

namespace evictsim::sim {

Cluster::Cluster(const Setup& setup) : shares_(static_cast<std::size_t>(setup.primaries)) {
  for (int node = 0; node < setup.primaries; ++node) nodes_.emplace_back(setup, node);
}

void Cluster::load(std::span<const StoredKey> keys) {
  loading_ = true;
  if (nodes_.size() == 1) return nodes_.front().load(keys);
  for (const StoredKey& key : keys) nodes_[owner_of(key.slot)].load({&key, 1});
}

void Cluster::finish_loading() {
  if (!std::exchange(loading_, false)) return;
  for (Server& node : nodes_) node.finish_loading();
}

void Cluster::serve(std::span<const Request> batch, std::span<const std::uint32_t> next_uses) {
  finish_loading();
  if (nodes_.size() == 1) return nodes_.front().serve(batch, next_uses);
  constexpr std::size_t worth_delivering = 256;
  for (std::size_t i = 0; i < batch.size(); ++i) {
    const auto send_to = [&](std::size_t node) {
      Share& share = shares_[node];
      share.requests.push_back(batch[i]);
      if (!next_uses.empty()) share.next_uses.push_back(next_uses[i]);
      if (share.requests.size() == worth_delivering) deliver(node);
    };
    if (is_flush(batch[i].command)) [[unlikely]] {
      for (std::size_t node = 0; node < nodes_.size(); ++node) send_to(node);
    } else {
      send_to(owner_of(batch[i].slot));
    }
  }
}

void Cluster::deliver(std::size_t node) {
  Share& share = shares_[node];
  if (share.requests.empty()) return;
  nodes_[node].serve(share.requests, share.next_uses);
  share.requests.clear();
  share.next_uses.clear();
}

void Cluster::deliver_all() {
  for (std::size_t node = 0; node < shares_.size(); ++node) deliver(node);
}

void Cluster::advance_to(Instant time) {
  finish_loading();
  deliver_all();
  for (Server& node : nodes_) node.advance_to(time);
}

}  // namespace evictsim::sim
