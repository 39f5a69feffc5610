#include "scenarios/studies/fit/rate_equations.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "scenarios/least_squares.hpp"
#include "scenarios/studies/fit/population.hpp"

namespace evictsim::scenarios::fitting {
namespace {

// What freedom is worth in squared errors: about twice the parameters that it adds, as in Akaike's criterion.
constexpr double price_of_free_rates = 10;
constexpr double price_of_exponent = 3;

double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

double own_squares(const RateBlock& block, const std::vector<double>& keys) {
  double squares = 0;
  for (const Equation& equation : block.own) squares += std::pow(equation.error(keys), 2);
  return squares;
}

double total_of(const std::vector<RateBlock>& blocks, const std::vector<BlockSolution>& solved, std::size_t total) {
  double sum = 0;
  for (std::size_t i = 0; i < blocks.size(); ++i)
    sum += solved[i].keys.empty() ? 0 : dot(blocks[i].shared[total], solved[i].keys);
  return sum;
}

/// Solves for the blocks that follow no law, and scores the whole.
RateSolution completed(const std::vector<RateBlock>& blocks, const std::vector<Total>& totals,
                       std::vector<BlockSolution> solved) {
  std::vector<std::size_t> starts{0};
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    if (!solved[i].law) solved[i].keys.clear();
    starts.push_back(starts.back() + (solved[i].law ? 0 : blocks[i].rates.size() + blocks[i].streams));
  }
  std::vector<std::vector<double>> rows;
  std::vector<double> targets;
  const auto add_row = [&](double target) { rows.emplace_back(starts.back()), targets.push_back(target); };
  const auto put = [&](std::size_t block, const std::vector<double>& factors, double tolerance) {
    for (std::size_t j = 0; j < starts[block + 1] - starts[block]; ++j)
      rows.back()[starts[block] + j] = factors[j] / tolerance;
  };
  for (std::size_t total = 0; total < totals.size(); ++total) {
    add_row((totals[total].target - total_of(blocks, solved, total)) / totals[total].tolerance);
    for (std::size_t i = 0; i < blocks.size(); ++i) put(i, blocks[i].shared[total], totals[total].tolerance);
  }
  for (std::size_t i = 0; i < blocks.size(); ++i)
    for (const Equation& equation : blocks[i].own)
      if (!solved[i].law) add_row(equation.target / equation.tolerance), put(i, equation.factors, equation.tolerance);
  const std::vector<double> keys =
      starts.back() > 0 ? non_negative_least_squares(rows, targets) : std::vector<double>{};

  double score = 0;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    if (!solved[i].law) solved[i].keys.assign(keys.data() + starts[i], keys.data() + starts[i + 1]);
    score += own_squares(blocks[i], solved[i].keys) + (!solved[i].law                ? price_of_free_rates
                                                       : solved[i].law->exponent > 0 ? price_of_exponent
                                                                                     : 0);
  }
  for (std::size_t total = 0; total < totals.size(); ++total)
    score += std::pow((total_of(blocks, solved, total) - totals[total].target) / totals[total].tolerance, 2);
  return {std::move(solved), score};
}

/// A block under Zipf's law. Its parameters are logarithms: of the keys, the requests, the exponent and each stream.
struct LawfulBlock {
  const RateBlock* block = nullptr;
  bool is_uniform = false;
  std::vector<double> parameters;

  [[nodiscard]] BlockSolution at(std::span<const double> logarithms) const {
    const auto value = [&](std::size_t i, double most) { return std::min(std::exp(logarithms[i]), most); };
    const ZipfLaw law{std::max(1.0, value(0, 1e11)), is_uniform ? 0 : value(2, 3), value(1, 1e9)};
    const std::vector<double>& rates = block->rates;
    std::vector<double> keys(rates.size());
    // Each class is shared between the two rates around its own, keeping both its keys and its requests.
    for (const RateClass& each : zipf_classes(law.keys, law.exponent, law.requests)) {
      const double rate = std::clamp(each.rate, rates.front(), rates.back());
      const std::size_t above = std::upper_bound(rates.begin(), rates.end() - 1, rate) - rates.begin();
      const double upper = (rate - rates[above - 1]) / (rates[above] - rates[above - 1]);
      keys[above] += each.requests() / rate * upper;
      keys[above - 1] += each.requests() / rate * (1 - upper);
    }
    for (std::size_t stream = 0; stream < block->streams; ++stream) keys.push_back(value(3 + stream, 1e9) / once);
    return {std::move(keys), law};
  }

  /// Adds the block's own errors, and a slight pull to where it started, for parameters that nothing else holds.
  BlockSolution add_errors(std::span<const double> logarithms, std::vector<double>& errors) const {
    BlockSolution solution = at(logarithms);
    for (const Equation& equation : block->own) errors.push_back(equation.error(solution.keys));
    for (std::size_t i = 0; i < parameters.size(); ++i) errors.push_back(0.1 * (logarithms[i] - parameters[i]));
    return solution;
  }
};

/// The law that suits a block's own equations, if one suits them as well as the free solution does.
std::optional<LawfulBlock> law_for(const RateBlock& block, const std::vector<double>& free_keys) {
  // Requests that the block's own equations can see: not those of its hottest few keys.
  double keys = 1;
  double requests = 1e-9;
  for (std::size_t i = 0; i < block.rates.size(); ++i)
    keys += free_keys[i] * std::min(1.0, 0.1 * block.rates[i] / block.rates.front()),
        requests += free_keys[i] * std::min(block.rates[i], 1.0);
  std::optional<LawfulBlock> best;
  double least = own_squares(block, free_keys) + price_of_free_rates + 5;
  for (const double exponent : {0.0, 0.6, 1.1}) {
    LawfulBlock law{
        &block,
        exponent == 0,
        {std::log(keys * (1 + 3 * exponent)), std::log(requests * (1 + exponent)), std::log(std::max(exponent, 0.1))}};
    for (std::size_t stream = 0; stream < block.streams; ++stream)
      law.parameters.push_back(std::log(free_keys[block.rates.size() + stream] * once + 0.01 * requests));
    law.parameters = least_squares(
        [&](const std::vector<double>& logarithms) {
          std::vector<double> errors;
          law.add_errors(logarithms, errors);
          return errors;
        },
        law.parameters);
    const double score = own_squares(block, law.at(law.parameters).keys) + (law.is_uniform ? 0 : price_of_exponent);
    if (score < least) least = score, best = law;
  }
  return best;
}

}  // namespace

double Equation::sum(const std::vector<double>& keys) const { return dot(factors, keys); }

RateSolution solve_freely(const std::vector<RateBlock>& blocks, const std::vector<Total>& totals) {
  return completed(blocks, totals, std::vector<BlockSolution>(blocks.size()));
}

RateSolution solve_simply(const std::vector<RateBlock>& blocks, const std::vector<Total>& totals) {
  RateSolution free = solve_freely(blocks, totals);
  std::vector<std::optional<LawfulBlock>> laws;
  std::vector<double> parameters;
  std::vector<Total> loosened = totals;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    if (laws.emplace_back(law_for(blocks[i], free.blocks[i].keys))) {
      parameters.append_range(laws[i]->parameters);
      continue;
    }
    for (std::size_t total = 0; total < totals.size(); ++total)
      loosened[total].tolerance += totals[total].leeway * dot(blocks[i].shared[total], free.blocks[i].keys);
  }
  if (parameters.empty()) return free;

  // The laws move together to meet the totals, and the free blocks then take up what is left.
  std::vector<BlockSolution> solved = free.blocks;
  const auto errors_at = [&](const std::vector<double>& logarithms) {
    std::vector<double> errors;
    std::span<const double> rest = logarithms;
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      if (!laws[i]) continue;
      solved[i] = laws[i]->add_errors(rest, errors);
      rest = rest.subspan(laws[i]->parameters.size());
    }
    for (std::size_t total = 0; total < totals.size(); ++total)
      errors.push_back((total_of(blocks, solved, total) - totals[total].target) / loosened[total].tolerance);
    return errors;
  };
  errors_at(least_squares(errors_at, parameters));
  RateSolution lawful = completed(blocks, totals, std::move(solved));
  return lawful.score < free.score ? std::move(lawful) : std::move(free);
}

}  // namespace evictsim::scenarios::fitting
