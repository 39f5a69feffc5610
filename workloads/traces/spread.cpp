#include "workloads/traces/spread.hpp"

namespace evictsim::workloads {

double Spread::mean() const {
  double sum = 0;
  for (const Bin& bin : bins) sum += bin.mean * bin.share;
  return sum;
}

double Spread::quantile(double share) const {
  if (share <= 0) return min;
  for (const Bin& bin : bins) {
    if (share < bin.share) return bin.mean;
    share -= bin.share;
  }
  return max;
}

}  // namespace evictsim::workloads
