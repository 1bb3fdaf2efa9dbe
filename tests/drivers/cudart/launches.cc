// Launches of PyTorch 2.10's own kernels, which ship only as cubins. This
// imitates the one that reads a generator's state. torch_kernels.py keeps the
// others from being launched.
#include <cuda_runtime_api.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unordered_map>

extern "C" void* cuTestDeviceView(const void* address);

namespace gammad::drivers::cudart {
namespace {

// By the address of a kernel's stub. Filled while libraries load.
std::unordered_map<const void*, const char*>& KernelNames() {
  static auto* const names = new std::unordered_map<const void*, const char*>;
  return *names;
}

// What <<<...>>> hands to a kernel's stub.
struct Configuration {
  dim3 grid;
  dim3 block;
  size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
};

thread_local Configuration configuration;

// PyTorch's PhiloxCudaState. During a capture, it has addresses for numbers.
struct GeneratorState {
  union Word {
    uint64_t Read(bool is_address) const {
      return is_address ? *static_cast<uint64_t*>(cuTestDeviceView(address))
                        : number;
    }

    uint64_t number;
    const void* address;
  };

  Word seed;
  Word offset;
  uint64_t offset_in_graph;
  bool captured;
};

struct Randint {
  GeneratorState state;
  void* out;
};

// Not PyTorch's number, but like it a function of the seed and the offset.
void RunRandint(void* data) {
  constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;
  const auto& [state, out] = *static_cast<const Randint*>(data);
  const uint64_t offset = state.offset.Read(state.captured) +
                          (state.captured ? state.offset_in_graph : 0);
  *static_cast<uint64_t*>(cuTestDeviceView(out)) =
      (state.seed.Read(state.captured) * kOdd + offset) * kOdd >> 11;
}

// The start of the lambda that stores a result of no dimensions.
struct Storer {
  int32_t dimensions;
  uint32_t divisors_and_strides[25][4];
  void* out;
};

// Its arguments are the count, the generator's state, and two lambdas.
cudaError_t LaunchRandint(void** arguments, cudaStream_t stream) {
  const auto* const storer = static_cast<const Storer*>(arguments[3]);
  if (storer->dimensions != 0) return cudaErrorNotSupported;
  // Never freed, because a graph may run it again at any time.
  auto* const randint =
      new Randint{*static_cast<GeneratorState*>(arguments[1]), storer->out};
  return cudaLaunchHostFunc(stream, RunRandint, randint);
}

}  // namespace

extern "C" {

// NOLINTBEGIN(bugprone-reserved-identifier): NVIDIA chose the names.
void __cudaRegisterFunction(void** /*module*/, const char* stub,
                            char* /*function*/, const char* name) {
  KernelNames()[stub] = name;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream) {
  configuration = {grid, block, shared_bytes, stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block,
                                       size_t* shared_bytes,
                                       cudaStream_t* stream) {
  *grid = configuration.grid;
  *block = configuration.block;
  *shared_bytes = configuration.shared_bytes;
  *stream = configuration.stream;
  return cudaSuccess;
}
// NOLINTEND(bugprone-reserved-identifier)

// A stub drops the result, so a failure must end the process.
cudaError_t cudaLaunchKernel(const void* stub, dim3 /*grid*/, dim3 /*block*/,
                             void** arguments, size_t /*shared_bytes*/,
                             cudaStream_t stream) {
  const char* const name = KernelNames().at(stub);
  if (std::strstr(name, "random_from_to") != nullptr &&
      LaunchRandint(arguments, stream) == cudaSuccess) {
    return cudaSuccess;
  }
  std::fprintf(stderr, "test runtime: cannot launch %s\n", name);
  std::abort();
}

}  // extern "C"
}  // namespace gammad::drivers::cudart
