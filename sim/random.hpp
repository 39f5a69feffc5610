#pragma once

#include <boost/random/linear_congruential.hpp>
#include <boost/random/mersenne_twister.hpp>
#include <cstdint>
#include <string_view>

namespace evictsim::sim {

using Random = boost::random::mt19937_64;

/// For the server's own coin tosses, of which each request has some: two instructions a draw, with Knuth's MMIX
/// constants. Its low bits are poor, so use the top ones, as scale_to() does.
using QuickRandom =
    boost::random::linear_congruential_engine<std::uint64_t, 6364136223846793005U, 1442695040888963407U, 0>;

/// A one-to-one mix in which every input bit reaches every output bit.
constexpr std::uint64_t scramble(std::uint64_t bits) {
  constexpr std::uint64_t odd_golden_ratio = 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 32)) * odd_golden_ratio;
  bits = (bits ^ (bits >> 29)) * odd_golden_ratio;
  return bits ^ (bits >> 32);
}

/// Maps 64 random bits onto [0, range), keeping their order.
constexpr std::uint64_t scale_to(std::uint64_t bits, std::uint64_t range) {
  return static_cast<std::uint64_t>((static_cast<__uint128_t>(bits) * range) >> 64);
}

/// The seed of one purpose. Each purpose draws from its own stream, so that changing one leaves the others alone.
constexpr std::uint64_t seed_for(std::uint64_t seed, std::string_view purpose, std::uint64_t index = 0) {
  for (const char letter : purpose) seed = scramble(seed + static_cast<unsigned char>(letter));
  return scramble(seed + index + 1);
}

}  // namespace evictsim::sim
