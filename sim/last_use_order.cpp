#include "sim/last_use_order.hpp"

#include <algorithm>

namespace evictsim::sim {

LastUseOrder::LastUseOrder(Keyspace& keyspace) : keyspace_{keyspace} {
  constexpr std::size_t spare_slots = 250'000;
  current_.allow_spare_slots(spare_slots);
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
  const Ticket ticket{identity(key), ++issued_, key.database};
  if (Ticket* earlier = current_.find(ticket.hash))
    earlier->number = ticket.number;
  else
    current_.insert(ticket);
  queue_.push_back(ticket);
  if (queue_.size() >= most_tickets_) drop_void_tickets();
}

void LastUseOrder::forget(KeyAddress key) {
  if (Ticket* ticket = current_.find(identity(key))) current_.erase(*ticket);
}

[[gnu::flatten]] std::optional<KeyAddress> LastUseOrder::pop() {
  constexpr std::size_t lead = 24;
  while (!empty()) {
    __builtin_prefetch(&queue_[std::min(taken_ + 2 * lead, queue_.size() - 1)]);
    const Ticket& coming = queue_[std::min(taken_ + lead, queue_.size() - 1)];
    current_.prefetch<2>(coming.hash);
    keyspace_.prefetch_removal(coming.key());
    if (const Ticket& first = queue_[taken_++]; !is_void(first)) return first.key();
  }
  return std::nullopt;
}

bool LastUseOrder::is_void(const Ticket& ticket) const {
  const Ticket* current = current_.find(ticket.hash);
  return current == nullptr || current->number != ticket.number;
}

[[gnu::noinline]] void LastUseOrder::drop_void_tickets() {
  constexpr std::size_t few = 1024;
  queue_.erase(queue_.begin(), queue_.begin() + static_cast<std::ptrdiff_t>(std::exchange(taken_, 0)));
  if (queue_.size() > 3 * current_.size()) std::erase_if(queue_, [&](const Ticket& each) { return is_void(each); });
  most_tickets_ = queue_.size() + current_.size() + few;
}

}  // namespace evictsim::sim
