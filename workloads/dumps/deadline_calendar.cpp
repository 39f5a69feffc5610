#include "workloads/dumps/deadline_calendar.hpp"

#include <algorithm>
#include <numeric>

namespace evictsim::workloads {
namespace {

constexpr Duration counted_by_second = 48h;
constexpr Duration counted_by_minute = 24h * 366;

void count_in(std::vector<std::int64_t>& counts, std::size_t index) {
  if (index >= counts.size()) counts.resize(index + 1);
  ++counts[index];
}

/// Adds the windows of `width` counts that are much fuller than those on both sides, unless one found before overlaps.
void find_cliffs(const std::vector<std::int64_t>& counts, Duration step, std::int64_t width, std::int64_t least_keys,
                 std::vector<DeadlineCliff>& cliffs) {
  constexpr std::int64_t steepness = 10;
  constexpr std::int64_t windows_beside = 5;
  std::vector<std::int64_t> sums(counts.size() + 1);
  std::partial_sum(counts.begin(), counts.end(), sums.begin() + 1);
  const auto keys_in = [&](std::int64_t from, std::int64_t to) {
    return sums[std::min(to, std::ssize(counts))] - sums[std::min(from, std::ssize(counts))];
  };
  // A short TTL fills the first window without being a cliff.
  for (std::int64_t start = width; start < std::ssize(counts); ++start) {
    if (keys_in(start, start + width) < least_keys) continue;
    while (keys_in(start + 1, start + width + 1) >= keys_in(start, start + width)) ++start;
    const std::int64_t keys = keys_in(start, start + width);
    const std::int64_t before = std::max<std::int64_t>(0, start - windows_beside * width);
    const bool is_steep =
        keys * (start - before) >= steepness * width * keys_in(before, start) &&
        keys * windows_beside >= steepness * keys_in(start + width, start + (1 + windows_beside) * width);
    const DeadlineCliff cliff{time_zero + step * start, step * width, keys};
    const auto overlaps = [&](const DeadlineCliff& other) {
      return other.at < cliff.at + cliff.lasts && cliff.at < other.at + other.lasts;
    };
    if (is_steep && std::ranges::none_of(cliffs, overlaps)) cliffs.push_back(cliff);
  }
}

}  // namespace

void DeadlineCalendar::add(Instant deadline) {
  const Duration ahead = deadline - time_zero;
  if (ahead < 0s || ahead >= counted_by_minute) return;
  if (ahead < counted_by_second) count_in(by_second_, ahead / 1s);
  count_in(by_minute_, ahead / 1min);
}

std::vector<DeadlineCliff> DeadlineCalendar::cliffs(std::int64_t least_keys) const {
  std::vector<DeadlineCliff> cliffs;
  for (const std::int64_t seconds : {2, 10, 60}) find_cliffs(by_second_, 1s, seconds, least_keys, cliffs);
  find_cliffs(by_minute_, 1min, 2, least_keys, cliffs);
  std::ranges::stable_sort(cliffs, std::greater{}, &DeadlineCliff::keys);
  return cliffs;
}

}  // namespace evictsim::workloads
