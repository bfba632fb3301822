// What training and prediction share.
#pragma once

#include <c10/util/Exception.h>

#include "mgnet/classifier.hpp"
#include "mgnet/torch/batches.hpp"
#include "mgnet/torch/network.hpp"

namespace multirung::mgnet {

/// Returns `action()`. LibTorch's errors lose the stack trace that fills their message.
template <class Action>
auto with_plain_errors(const Action& action) {
  try {
    return action();
  } catch (const c10::Error& error) {
    throw std::runtime_error(std::string("LibTorch: ") + error.what_without_backtrace());
  }
}

/// Of the samples as they are, with the running statistics. `on_batch` is told how many are done.
Predictions classify(const Model& model, const Network& network, const Batches& batches, std::span<const Index> samples,
                     const std::function<void(Index)>& on_batch);

}  // namespace multirung::mgnet
