// A sum as if in twice the precision (Ogita, Rump and Oishi): it keeps the rounding error of each operation.
#pragma once

#include <cmath>

namespace multirung::sparse {

class ExactSum {
 public:
  void add(double value) {
    const double sum = sum_ + value;
    const double taken = sum - sum_;
    error_ += (sum_ - (sum - taken)) + (value - taken);
    sum_ = sum;
  }

  void add_product(double a, double b) {
    const double product = a * b;
    error_ += std::fma(a, b, -product);
    add(product);
  }

  [[nodiscard]] double value() const { return sum_ + error_; }

 private:
  double sum_ = 0;
  double error_ = 0;
};

}  // namespace multirung::sparse
