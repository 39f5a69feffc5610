#include "workloads/traces/time_order.hpp"

#include <algorithm>
#include <utility>

namespace evictsim::workloads {

void TimeOrder::add(std::vector<sim::Request>& requests) {
  if (requests.empty()) return;
  for (auto late = requests.begin(); late != requests.end() && late->at < passed_; ++late, ++moved_) late->at = passed_;
  if (!blocks_.empty() && requests.front().at < blocks_.back().back().at) merge(requests);
  held_ += requests.size();
  blocks_.push_back(std::exchange(requests, std::exchange(taken_, {})));
  requests.clear();
}

/// Every block keeps its length, and `requests` ends up with the latest.
void TimeOrder::merge(std::vector<sim::Request>& requests) {
  displaced_ = requests;
  std::size_t block = blocks_.size() - 1;
  std::size_t unmerged = blocks_[block].size();
  const auto place = [&](std::vector<sim::Request>& into) {
    for (auto to = into.rbegin(); to != into.rend() && !displaced_.empty(); ++to) {
      if (unmerged == 0 && block > 0) unmerged = blocks_[--block].size();
      if (unmerged > 0 && blocks_[block][unmerged - 1].at > displaced_.back().at) {
        *to = blocks_[block][--unmerged];
      } else {
        *to = displaced_.back();
        displaced_.pop_back();
      }
    }
  };
  place(requests);
  for (auto into = blocks_.rbegin(); !displaced_.empty(); ++into) place(*into);
}

std::span<sim::Request> TimeOrder::take() {
  if (blocks_.empty()) return {};
  taken_ = std::move(blocks_.front());
  blocks_.pop_front();
  held_ -= taken_.size();
  passed_ = taken_.back().at;
  if (spreads_) spread(taken_);
  return taken_;
}

void TimeOrder::spread(std::span<sim::Request> requests) {
  for (auto request = requests.begin(); request != requests.end(); ++request) {
    if (request->at != second_) {
      second_ = request->at;
      std::int64_t count = std::ranges::upper_bound(request, requests.end(), second_, {}, &sim::Request::at) - request;
      count += count_held(second_);
      // A second that outlasts the window is taken to be as busy as the one before.
      if (count >= static_cast<std::int64_t>(window / 2) && !blocks_.empty() && blocks_.back().back().at == second_)
        count = std::max(count, spread_in_second_);
      step_ = Duration{1s} / count;
      spread_in_second_ = 0;
    }
    // A file that has fractions after all must still run forwards.
    request->at = last_spread_ =
        std::max(last_spread_, request->at + std::min<Duration>(step_ * spread_in_second_++, 1s - 1ns));
  }
}

std::int64_t TimeOrder::count_held(Instant time) const {
  std::int64_t count = 0;
  for (auto block = blocks_.begin(); block != blocks_.end() && block->front().at == time; ++block)
    count += std::ranges::upper_bound(*block, time, {}, &sim::Request::at) - block->begin();
  return count;
}

}  // namespace evictsim::workloads
