// What the arithmetic needs of kernels/work/kernel_job.h, which is not C++17 on
// the host.

constexpr uint32_t kRowSize = 256;
constexpr int kPhiloxRounds = 10;

enum class Dtype { kF64, kF32, kF16, kBf16, kI64 };

struct PhiloxKeys {
  uint32_t keys[kPhiloxRounds][2];
  uint32_t stream_low, stream_high;
};

template <typename T>
struct ParamsOf {
  T d, c, boost, scale, scale_fraction, scale_exponent;
};
