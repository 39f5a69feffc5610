#include "scenarios/least_squares.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>

namespace evictsim::scenarios {

// Lawson and Hanson's active-set method, on the normal equations. Eigen 3.4 does not have it.
std::vector<double> non_negative_least_squares(const std::vector<std::vector<double>>& rows,
                                               const std::vector<double>& targets) {
  using Eigen::Index;
  using Eigen::VectorXd;
  if (rows.empty()) return {};
  const Index unknowns = std::ssize(rows.front());
  Eigen::MatrixXd columns(unknowns, std::ssize(rows));
  for (Index row = 0; row < columns.cols(); ++row) columns.col(row) = VectorXd::Map(rows[row].data(), unknowns);
  const VectorXd scales = columns.rowwise().norm().cwiseMax(1e-100).cwiseInverse();
  columns.array().colwise() *= scales.array();
  Eigen::MatrixXd gram = columns * columns.transpose();
  gram.diagonal().array() += 1e-12;  // Keeps nearly equal columns solvable.
  const VectorXd moments = columns * VectorXd::Map(targets.data(), std::ssize(targets));

  VectorXd weights = VectorXd::Zero(unknowns);
  std::vector<Index> in_use;
  for (Index round = 0; round < 5 * unknowns; ++round) {
    VectorXd gains = moments - gram * weights;
    for (const Index unknown : in_use) gains[unknown] = 0;
    Index best = 0;
    if (gains.maxCoeff(&best) <= 1e-11 * moments.norm()) break;
    in_use.push_back(best);
    for (bool blocked = true; blocked && !in_use.empty();) {
      const VectorXd solved = Eigen::MatrixXd{gram(in_use, in_use)}.ldlt().solve(VectorXd{moments(in_use)});
      // Move towards the solution until the first weight reaches zero.
      double step = 1;
      Index blocker = -1;
      for (Index i = 0; i < solved.size(); ++i) {
        const double now = weights[in_use[i]];
        if (solved[i] < 0 && now / (now - solved[i]) < step) step = now / (now - solved[i]), blocker = in_use[i];
      }
      for (Index i = 0; i < solved.size(); ++i) weights[in_use[i]] += step * (solved[i] - weights[in_use[i]]);
      blocked = blocker >= 0;
      if (blocked) weights[blocker] = 0, std::erase(in_use, blocker);
    }
  }
  weights = weights.cwiseMax(0).cwiseProduct(scales);
  return {weights.begin(), weights.end()};
}

}  // namespace evictsim::scenarios
