#include "sim/last_use_order.hpp"

#include <algorithm>
#include <utility>

namespace evictsim::sim {

LastUseOrder::LastUseOrder(Keyspace& keyspace) : keyspace_{keyspace} {
  constexpr std::size_t spare_slots = 250'000;
  last_uses_.allow_spare_slots(spare_slots);
}

void LastUseOrder::adopt_all(const Stamps& stamps) {
  std::vector<std::pair<Duration, KeyAddress>> resident;
  keyspace_.for_each([&](const Database& database, const Entry& entry) {
    resident.emplace_back(stamps.idle(entry), KeyAddress{entry.hash, database.number});
  });
  // Keys that came in the order of their hashes would all crowd into the start of a table that is still small.
  std::ranges::sort(resident, std::greater{},
                    [](const auto& each) { return std::pair{each.first, scramble(identity(each.second))}; });
  for (const auto& [idle, key] : resident) use(key);
}

[[gnu::flatten]] void LastUseOrder::use(KeyAddress key) {
  const Use use{identity(key), issued_++ * max_databases + key.database};
  if (Use* earlier = last_uses_.find(use.hash))
    *earlier = use;
  else
    last_uses_.insert(use);
}

[[gnu::flatten]] void LastUseOrder::forget(KeyAddress key) {
  if (Use* use = last_uses_.find(identity(key))) last_uses_.erase(*use);
}

[[gnu::flatten]] std::optional<KeyAddress> LastUseOrder::pop() {
  constexpr std::size_t lead = 6;
  if (empty()) return std::nullopt;
  while (true) {
    while (passed_ == queue_.size()) line_up();
    const Use& coming = queue_[std::min(passed_ + lead, queue_.size() - 1)];
    last_uses_.prefetch<2>(coming.hash);
    keyspace_.prefetch_removal(coming.key());
    const Use& oldest = queue_[passed_++];
    if (const Use* last = last_uses_.find(oldest.hash); last != nullptr && last->ticket() == oldest.ticket())
      return oldest.key();
  }
}

/// There are at least as many tickets left as keys, so a pass over the keys costs little for each use.
[[gnu::noinline]] void LastUseOrder::line_up() {
  last_uses_.pack_if_sparse();
  const std::size_t tickets = last_uses_.size();
  // Whose ticket is among them is hard to predict, so all the others go to one spare place.
  queue_.assign(tickets + 1, {});
  last_uses_.for_each([&](const Use& use) { queue_[std::min(use.ticket() - lined_up_, tickets)] = use; });
  queue_.pop_back();
  keep_if(queue_, [](const Use& use) { return use.hash != no_hash; });
  lined_up_ += tickets;
  passed_ = 0;
}

}  // namespace evictsim::sim
