#include "scenarios/least_squares.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <unsupported/Eigen/NonLinearOptimization>

namespace evictsim::scenarios {
namespace {

/// The interface that Eigen's solver asks for.
struct ErrorFunctor {
  using Scalar = double;
  using InputType = Eigen::VectorXd;
  using ValueType = Eigen::VectorXd;
  using JacobianType = Eigen::MatrixXd;
  static constexpr int InputsAtCompileTime = Eigen::Dynamic;
  static constexpr int ValuesAtCompileTime = Eigen::Dynamic;

  const Errors* errors;
  int count;

  [[nodiscard]] int values() const { return count; }
  int operator()(const InputType& parameters, ValueType& result) const {
    result = ValueType::Map((*errors)({parameters.begin(), parameters.end()}).data(), count);
    return 0;
  }
};

}  // namespace

std::vector<double> least_squares(const Errors& errors, std::vector<double> start) {
  constexpr double squared_relative_step = 1e-10;
  Eigen::NumericalDiff<ErrorFunctor> functor{ErrorFunctor{&errors, static_cast<int>(errors(start).size())},
                                             squared_relative_step};
  Eigen::LevenbergMarquardt solver{functor};
  solver.parameters.ftol = 1e-4;
  solver.parameters.maxfev = 40 * (std::ssize(start) + 1);
  Eigen::VectorXd parameters = Eigen::VectorXd::Map(start.data(), std::ssize(start));
  solver.minimize(parameters);
  return {parameters.begin(), parameters.end()};
}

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
