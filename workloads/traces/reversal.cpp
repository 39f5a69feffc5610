#include "workloads/traces/reversal.hpp"

#include <algorithm>
#include <utility>

#include "workloads/traces/time_order.hpp"

namespace evictsim::workloads {

void Reversal::add(Rows rows) {
  constexpr std::int64_t falls_per_rise = 4;
  constexpr std::size_t looks = 16;  // Far enough apart to see past rows that are slightly out of order.
  const std::vector<sim::Request>& requests = rows.requests;
  if (requests.empty()) return;
  Instant previous = blocks_.empty() ? requests.front().at : blocks_.back().requests.back().at;
  for (std::size_t look = 1; look <= looks; ++look) {
    const Instant time = requests[(requests.size() * look - 1) / looks].at;
    rises_ += time > previous ? 1 : 0;
    falls_ += time < previous ? 1 : 0;
    previous = time;
  }
  held_ += requests.size();
  blocks_.push_back(std::move(rows));
  is_holding_ = falls_ >= falls_per_rise * rises_ && (falls_ > 0 || held_ < TimeOrder::window);
}

// One fall is only a row out of place.
void Reversal::note_end() { is_backwards_ = is_backwards_ || (std::exchange(is_holding_, false) && falls_ > 1); }

Reversal::Rows Reversal::next() {
  Rows block = std::move(is_backwards_ ? blocks_.back() : blocks_.front());
  is_backwards_ ? blocks_.pop_back() : blocks_.pop_front();
  if (is_backwards_) {
    for (const std::size_t first : block.pairs) std::swap(block.requests[first], block.requests[first + 1]);
    std::ranges::reverse(block.requests);
  }
  return block;
}

}  // namespace evictsim::workloads
