#pragma once

#include <cstddef>
#include <optional>
#include <vector>

// Linear equations for how many keys are asked for at each rate, and two ways to solve them.
namespace evictsim::scenarios::fitting {

/// The weighted sum of some unknowns should come within `tolerance` of `target`.
struct Equation {
  std::vector<double> factors;
  double target = 0;
  double tolerance = 1;

  [[nodiscard]] double sum(const std::vector<double>& keys) const;
  [[nodiscard]] double error(const std::vector<double>& keys) const { return (sum(keys) - target) / tolerance; }
};

/// The unknowns of one group of keys: the keys at each of `rates`, and then its streams of keys that are used once.
struct RateBlock {
  std::vector<double> rates;  ///< Ascending.
  std::size_t streams = 0;
  std::vector<Equation> own;
  std::vector<std::vector<double>> shared;  ///< Its factors in each of the totals.
};

/// An equation over all blocks.
struct Total {
  double target = 0;
  double tolerance = 1;
  double leeway = 0;  ///< How far a block's part in it can move unseen by the block's own equations, as a share.
};

struct ZipfLaw {
  double keys = 0;
  double exponent = 0;
  double requests = 0;
};

struct BlockSolution {
  std::vector<double> keys;
  std::optional<ZipfLaw> law;  ///< If `keys` follow one.
};

struct RateSolution {
  std::vector<BlockSolution> blocks;
  double score = 0;  ///< The sum of squared errors, and a price for each block that follows no law.
};

/// Any number of keys at each rate. This fits any steady traffic, and some of its noise.
[[nodiscard]] RateSolution solve_freely(const std::vector<RateBlock>& blocks, const std::vector<Total>& totals);

/// The same, but a block follows Zipf's law wherever that fits as well. Three numbers are less swayed by noise.
[[nodiscard]] RateSolution solve_simply(const std::vector<RateBlock>& blocks, const std::vector<Total>& totals);

}  // namespace evictsim::scenarios::fitting
