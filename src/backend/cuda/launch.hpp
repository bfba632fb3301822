// The two CUDA kernels that there are: one that does a job for each item, and one that also adds up the results.
#pragma once

#include <cuda_runtime.h>

#include <tuple>
#include <utility>

#include "backend/cuda/gpu.hpp"
#include "backend/cuda/walks.hpp"
#include "backend/team.hpp"

namespace multirung::cuda {

constexpr int block_size = 256;
constexpr int resident_blocks = 2;  // Leaves a thread 128 registers.

template <class Work>
__global__ void __launch_bounds__(block_size, resident_blocks) each(const __grid_constant__ Work job) {
  const Index item = Index{blockIdx.x} * block_size + threadIdx.x;
  if (item < job.walk.items) job(item);
}

/// A block takes consecutive items in several turns, and adds up its threads' results in a fixed tree. There are no
/// atomics, and the order follows from the number of items alone, so every run adds alike.
template <class Work, class Sum>
__global__ void __launch_bounds__(block_size, resident_blocks)
    reduce(const __grid_constant__ Work job, Index turns, Sum* of_block) {
  Sum own{};
  for (Index turn = 0; turn < turns; ++turn) {
    const Index item = (blockIdx.x * turns + turn) * block_size + threadIdx.x;
    if (item < job.walk.items) own += job(item);
  }
  using Words = SmallArray<double, sizeof(Sum) / sizeof(double)>;  // What is shared may have no constructor.
  __shared__ Words of_thread[block_size];
  for (unsigned half = block_size / 2; half > 0; half /= 2) {
    if (threadIdx.x >= half && threadIdx.x < 2 * half) of_thread[threadIdx.x] = same_bits<Words>(own);
    __syncthreads();
    if (threadIdx.x < half) own += same_bits<Sum>(of_thread[threadIdx.x + half]);
  }
  if (threadIdx.x == 0) of_block[blockIdx.x] = own;
}

template <class Sum, class... Parameters>
std::tuple<std::decay_t<Parameters>...> parameters_of(Sum (*)(Parameters...));

template <auto kernel, std::size_t position>
struct Argument {
  std::tuple_element_t<position, decltype(parameters_of(kernel))> value;
};

/// A loop's kernel, with a copy of what its first parameters ask for.
template <auto kernel, class Walk, std::size_t... position>
struct Job : Argument<kernel, position>... {
  MULTIRUNG_KERNEL auto operator()(Index item) const {
    return walk.template visit<kernel>(item, static_cast<const Argument<kernel, position>&>(*this).value...);
  }

  Walk walk;
};

template <auto kernel, class Walk, std::size_t... position, class... Arguments>
Job<kernel, Walk, position...> make_job(const Walk& walk, std::index_sequence<position...>,
                                        const Arguments&... arguments) {
  return {{static_cast<const decltype(Argument<kernel, position>::value)&>(arguments)}..., walk};
}

template <class... Parameters>
void start(Gpu& gpu, void (*entry)(Parameters...), Index blocks, const Parameters&... arguments) {
  static_assert((std::is_trivially_copyable_v<Parameters> && ...), "a kernel takes plain values");
  const Gpu::Turn turn(gpu);
  const dim3 grid(static_cast<unsigned>(blocks));
  if (gpu.is_recording()) {
    std::array<void*, sizeof...(Parameters)> addresses{const_cast<Parameters*>(&arguments)...};
    using Entry = decltype(cudaKernelNodeParams::func);
    return gpu.add_to_recording({Entry(entry), grid, dim3(block_size), 0, addresses.data(), nullptr});
  }
  cudaLaunchConfig_t shape{};
  shape.gridDim = grid;
  shape.blockDim = dim3(block_size);
  shape.stream = gpu.stream();
  gpu.check(cudaLaunchKernelEx(&shape, entry, arguments...), "launch a kernel");
}

constexpr Index parts_of(Index whole, Index part) { return std::max<Index>(1, (whole + part - 1) / part); }

inline Gpu& gpu_of(const Team& team) { return static_cast<Gpu&>(*team.device()); }

template <class Sum>
struct PartialResults {
  MULTIRUNG_KERNEL Sum operator()(Index block) const { return of_block[block]; }

  RangeWalk<1> walk;
  const Sum* of_block;
};

/// Leaves the result on the GPU.
template <auto kernel, class Walk, class... Arguments>
void launch_into(ResultOf<kernel>* result, const Team& team, const Walk& walk, const Arguments&... arguments) {
  using Sum = ResultOf<kernel>;
  static_assert(sizeof(Sum) <= Gpu::largest_result);
  Gpu& gpu = gpu_of(team);
  auto job = make_job<kernel>(walk, std::index_sequence_for<Arguments...>{}, arguments...);
  const Index turns = parts_of(walk.items, block_size * Gpu::most_partial_results);
  const Index blocks = parts_of(walk.items, block_size * turns);
  auto* of_block = blocks == 1 ? result : static_cast<Sum*>(gpu.partial_results());
  start(gpu, reduce<decltype(job), Sum>, blocks, job, turns, of_block);
  if (blocks == 1) return;
  start(gpu, reduce<PartialResults<Sum>, Sum>, 1, PartialResults<Sum>{{blocks}, of_block}, parts_of(blocks, block_size),
        result);
}

/// Waits for the result, if there is one.
template <auto kernel, class Walk, class... Arguments>
ResultOf<kernel> launch(const Team& team, const Walk& walk, const Arguments&... arguments) {
  if constexpr (std::is_void_v<ResultOf<kernel>>) {
    auto job = make_job<kernel>(walk, std::index_sequence_for<Arguments...>{}, arguments...);
    start(gpu_of(team), each<decltype(job)>, parts_of(walk.items, block_size), job);
  } else {
    auto* on_device = static_cast<ResultOf<kernel>*>(gpu_of(team).result());
    launch_into<kernel>(on_device, team, walk, arguments...);
    ResultOf<kernel> result{};
    team.copy(on_device, 1, &result);
    return result;
  }
}

}  // namespace multirung::cuda
