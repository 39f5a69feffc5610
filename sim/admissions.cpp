#include "sim/admissions.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "sim/allocator.hpp"

namespace evictsim::sim {

Admissions::SizeClass Admissions::size_class_of(const ValueShape& value) {
  const std::uint64_t bytes = sds_size(value.value_bytes) * (is_collection(value.type) ? value.elements : 1) - 1;
  const auto shift = static_cast<std::uint64_t>(std::bit_width(bytes | 4) - 3);
  return SizeClass(std::min<std::uint64_t>(4 * shift + (bytes >> shift), size_classes - 1));
}

void Admissions::note(Instant at, const Request& write, bool is_admitted) {
  if (!is_admitted) first_refusal_ = std::min(first_refusal_, at), is_swept_ = false;
  // In a sample, a hot key has too few rivals for the room that comes free, so its luck is no guide.
  if (write.tag != SampleTag::none) return;
  while (slice_of(at) >= most_slices) lengthen_slices(2 * slice_length_);
  slices_.resize(std::max(slices_.size(), slice_of(at) + 1));
  slices_[slice_of(at)][std::to_underlying(size_class_of(write.value))].add(
      {.admitted = int{is_admitted}, .refused = int{!is_admitted}, .after_sweep = int{is_swept_}});
}

void Admissions::add(const Admissions& other) {
  first_refusal_ = std::min(first_refusal_, other.first_refusal_);
  sweep_period_ = std::max(sweep_period_, other.sweep_period_);
  lengthen_slices(std::max(slice_length_, other.slice_length_));
  add_slices(other);
}

void Admissions::add_slices(const Admissions& other) {
  for (Instant start = time_zero; const Slice& slice : other.slices_) {
    const std::size_t place = slice_of(std::exchange(start, start + other.slice_length_));
    slices_.resize(std::max(slices_.size(), place + 1));
    for (std::size_t size = 0; size < size_classes; ++size) slices_[place][size].add(slice[size]);
  }
}

void Admissions::lengthen_slices(Duration length) {
  Admissions finer;
  finer.slices_.swap(slices_);
  finer.slice_length_ = std::exchange(slice_length_, length);
  add_slices(finer);
}

Admissions::Count Admissions::count_around(std::size_t size, std::size_t first, std::size_t last) const {
  constexpr std::int64_t enough_admitted = 30;
  constexpr std::int64_t enough_tried = 1000;
  Count count;
  for (std::size_t slice = first; slice <= last; ++slice) count.add(slices_[slice][size]);
  while (count.admitted < enough_admitted && count.tried() < enough_tried && last - first + 1 < slices_.size()) {
    if (first > 0) count.add(slices_[--first][size]);
    if (last + 1 < slices_.size()) count.add(slices_[++last][size]);
  }
  return count;
}

Admissions::Count Admissions::count_near(SizeClass size, Instant from, Instant to) const {
  const std::size_t last = std::min(slice_of(to), slices_.size() - 1);
  const std::size_t own = std::to_underlying(size);
  Count count;
  for (std::size_t distance = 0; count.tried() == 0; ++distance)
    for (const std::size_t near : {own - distance, own + distance})
      if (near < size_classes) count.add(count_around(near, std::min(slice_of(from), last), last));
  return count;
}

std::optional<double> Admissions::chance_all_refused(std::uint32_t writes, SizeClass size, Instant from,
                                                     Instant to) const {
  if (from < first_refusal_) return 0;
  if (slices_.empty()) return std::nullopt;
  const Count count = count_near(size, from, to);
  if (count.refused == 0) return 0;
  const auto share = [](std::int64_t part, std::int64_t whole) {
    return static_cast<double>(part) / static_cast<double>(whole);
  };
  const double between_sweeps = std::pow(share(count.refused, count.tried() - count.after_sweep), writes);
  if (count.after_sweep == 0) return between_sweeps;

  // A sweep lets a run of writes in at once, so a key that asks often gets one chance for each sweep, not for each
  // write.
  const double open = share(count.after_sweep, count.tried());
  const double periods = to_seconds(std::max<Duration>(to - from, 1ns)) / to_seconds(sweep_period_);
  const double passes_one = std::pow(1 - open, writes / periods);
  const double sweeps = periods + open;
  return between_sweeps * std::pow(passes_one, std::floor(sweeps)) * std::lerp(1, passes_one, std::fmod(sweeps, 1));
}

}  // namespace evictsim::sim
