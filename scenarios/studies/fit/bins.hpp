#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace evictsim::scenarios::fitting {

/// Whole numbers have a bin each up to 16, and then eight to each doubling.
[[nodiscard]] std::size_t bin_of(std::uint64_t number);
[[nodiscard]] double start_of_bin(std::size_t bin);

struct Bin {
  double keys = 0;
  double sum = 0;
  double max = 0;

  [[nodiscard]] double mean() const { return sum / keys; }
};

struct Bins : std::vector<Bin> {
  void add(std::size_t bin, const Bin& more);
  void add(const Bins& other);
  [[nodiscard]] Bin total() const;
  /// The number that keys of this `weight` exceed.
  [[nodiscard]] double exceeded_by(double weight) const;
};

}  // namespace evictsim::scenarios::fitting
