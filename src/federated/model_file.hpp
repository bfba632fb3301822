// The part of a model file that says what its columns and labels mean. Sites describe themselves in the same words.
#pragma once

#include <multirung/federated.hpp>

namespace multirung::federated {

std::string schema_text(const Schema& schema, Index features);
/// Sets only the schema and `features`.
LinearModel parse_schema(const std::string& text);

}  // namespace multirung::federated
