#include "sim/last_use_order.hpp"

#include <algorithm>
#include <ranges>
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
  const Use use{identity(key), dropped_ + queue_.size()};
  if (Use* earlier = last_uses_.find(use.hash))
    void_ticket(std::exchange(*earlier, use));
  else
    last_uses_.insert(use);
  queue_.emplace_back(key.hash, key.database);
  if (queue_.size() >= most_tickets_) shorten_queue();
}

[[gnu::flatten]] void LastUseOrder::forget(KeyAddress key) {
  Use* use = last_uses_.find(identity(key));
  if (use == nullptr) return;
  void_ticket(*use);
  last_uses_.erase(*use);
}

[[gnu::flatten]] std::optional<KeyAddress> LastUseOrder::oldest() {
  constexpr std::size_t lead = 32;
  if (empty()) return std::nullopt;
  for (; queue_[passed_].hash == no_hash; ++passed_) {
    // Every void ticket fetches the same few lines, which is cheaper than a branch.
    const KeyAddress& coming = queue_[std::min(passed_ + lead, queue_.size() - 1)];
    __builtin_prefetch(&coming + lead);
    last_uses_.prefetch<2>(identity(coming));
    keyspace_.prefetch_removal(coming);
  }
  return queue_[passed_];
}

[[gnu::noinline]] void LastUseOrder::shorten_queue() {
  constexpr std::size_t few = 1024;
  dropped_ += passed_;
  queue_.erase(queue_.begin(), queue_.begin() + static_cast<std::ptrdiff_t>(std::exchange(passed_, 0)));
  // While nothing is evicted, void tickets pile up behind the first key's.
  if (queue_.size() > 4 * last_uses_.size()) {
    std::erase_if(queue_, [](const KeyAddress& key) { return key.hash == no_hash; });
    for (const auto [place, key] : std::views::enumerate(queue_))
      last_uses_.find(identity(key))->ticket = dropped_ + place;
  }
  most_tickets_ = queue_.size() + 2 * last_uses_.size() + few;
}

}  // namespace evictsim::sim
