// How refusals speak of matrices and vectors.
#pragma once

#include <multirung/matrix.hpp>
#include <span>
#include <string>
#include <string_view>

namespace multirung::sparse {

/// "3 x 4"
std::string shape_of(Index rows, Index columns);
/// "A[0, 2]", counted from 0.
std::string name_of(Index row, Index column);
/// "A[0, 2] is 1.5"
std::string describe(const Entry& entry);

void require_square(const Matrix& A);
void require_length(std::span<const double> vector, std::string_view name, Index length);
/// The same, and that its values are finite.
void require_vector(std::span<const double> vector, std::string_view name, Index length);
[[noreturn]] void refuse_indefinite(const std::string& evidence);

}  // namespace multirung::sparse
