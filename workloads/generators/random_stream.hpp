#pragma once

#include <cstdint>
#include <limits>

#include "sim/random.hpp"

namespace evictsim::workloads {

/// An engine for Boost.Random's distributions with eight bytes of state, so that each purpose of each of a thousand
/// families can have its own and all of them still fit in the processor's cache.
struct RandomStream {
  using result_type = std::uint64_t;

  std::uint64_t state = 0;

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }
  constexpr result_type operator()() {
    constexpr std::uint64_t odd_step = 0x6a09e667f3bcc909;  // The fraction of the square root of two.
    return sim::scramble(state += odd_step);
  }
};

/// Maps 64 random bits to a share strictly between 0 and 1.
constexpr double to_share(std::uint64_t bits) {
  return (static_cast<double>(static_cast<std::int64_t>(bits >> 12)) + 0.5) * 0x1p-52;
}

}  // namespace evictsim::workloads
