#include "scenarios/studies/fit/bins.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace evictsim::scenarios::fitting {
namespace {

constexpr int bin_bits = 3;

Bin sum_of(const Bin& a, const Bin& b) { return {a.keys + b.keys, a.sum + b.sum, std::max(a.max, b.max)}; }

}  // namespace

std::size_t bin_of(std::uint64_t number) {
  const int dropped = 63 - std::countl_zero(number | 1U << bin_bits) - bin_bits;
  return (static_cast<std::size_t>(dropped) << bin_bits) + (number >> dropped);
}

double start_of_bin(std::size_t bin) {
  const int dropped = std::max(0, static_cast<int>(bin >> bin_bits) - 1);
  return std::ldexp(static_cast<double>(bin) - (dropped << bin_bits), dropped);
}

void Bins::add(std::size_t bin, const Bin& more) {
  if (bin >= size()) resize(bin + 1);
  (*this)[bin] = sum_of((*this)[bin], more);
}

void Bins::add(const Bins& other) {
  for (std::size_t bin = 0; bin < other.size(); ++bin) add(bin, other[bin]);
}

Bin Bins::total() const { return std::ranges::fold_left(*this, Bin{}, sum_of); }

double Bins::exceeded_by(double weight) const {
  for (std::size_t bin = size(); bin-- > 0; weight -= at(bin).keys)
    if (at(bin).keys > weight) return std::lerp(start_of_bin(bin + 1), start_of_bin(bin), weight / at(bin).keys);
  return 0;
}

}  // namespace evictsim::scenarios::fitting
