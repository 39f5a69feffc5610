#include "sim/exact_order.hpp"

#include <algorithm>
#include <limits>
#include <vector>

namespace evictsim::sim {

ExactOrder::ExactOrder(Ranking ranking, Keyspace& keyspace, const Stamps& stamps)
    : by_next_use_{ranking == Ranking::belady} {
  std::vector<std::pair<Duration, KeyAddress>> resident;
  keyspace.for_each([&](const Database& database, const Entry& entry) {
    resident.emplace_back(stamps.idle(entry), KeyAddress{entry.hash, database.number});
  });
  std::ranges::stable_sort(resident, std::greater{}, &std::pair<Duration, KeyAddress>::first);
  for (const auto& [idle, key] : resident) use(key, std::numeric_limits<std::uint32_t>::max());
}

void ExactOrder::use(KeyAddress key, std::uint32_t next_use) {
  current_[identity(key)] = ++issued_;
  tickets_.push_back({key, next_use, issued_});
  if (by_next_use_) std::push_heap(tickets_.begin(), tickets_.end());
  if (tickets_.size() < 4 * current_.size() + 1024) return;
  std::erase_if(tickets_, [&](const Ticket& ticket) { return is_void(ticket); });
  if (by_next_use_) std::make_heap(tickets_.begin(), tickets_.end());
}

std::optional<KeyAddress> ExactOrder::pop() {
  while (!tickets_.empty()) {
    const Ticket ticket = tickets_.front();
    if (by_next_use_) {
      std::pop_heap(tickets_.begin(), tickets_.end());
      tickets_.pop_back();
    } else {
      tickets_.pop_front();
    }
    if (!is_void(ticket)) return ticket.key;
  }
  return std::nullopt;
}

bool ExactOrder::is_void(const Ticket& ticket) const {
  const auto found = current_.find(identity(ticket.key));
  return found == current_.end() || found->second != ticket.number;
}

}  // namespace evictsim::sim
