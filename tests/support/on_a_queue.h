// A test that runs on the CPU, and on a queue of each GPU vendor that this
// machine has.
#ifndef GAMMAD_TESTS_SUPPORT_ON_A_QUEUE_H_
#define GAMMAD_TESTS_SUPPORT_ON_A_QUEUE_H_

#include <algorithm>
#include <cstring>
#include <vector>

#include "common/never_freed.h"
#include "engine/cuda/cuda_api.h"
#include "engine/hip/hip_api.h"
#include "gtest/gtest.h"
#include "tests/support/own_queue.h"

namespace gammad {

class CpuQueue final : public OwnQueue {
 public:
  DeviceQueue queue() const override { return DeviceQueue::Cpu(); }
  std::byte* Allocate(size_t bytes) override {
    return memory_.emplace_back(bytes).data();
  }
  void Upload(std::byte* to, std::span<const std::byte> from) override {
    std::ranges::copy(from, to);
  }
  std::vector<std::byte> Download(const std::byte* from,
                                  size_t bytes) override {
    return {from, from + bytes};
  }

 private:
  std::vector<std::vector<std::byte>> memory_;
};

struct Vendor {
  const char* name;
  OwnQueue* own;
};

inline std::vector<Vendor> FindVendors() {
  std::vector<Vendor> vendors = {{"cpu", NeverFreed(new CpuQueue)}};
#if GAMMAD_WITH_CUDA
  if (auto own = OpenStream(cuda::Api::Get()); own.ok())
    vendors.push_back({"cuda", NeverFreed(own->release())});
#endif
#if GAMMAD_WITH_HIP
  if (auto own = OpenStream(hip::Api::Get()); own.ok())
    vendors.push_back({"hip", NeverFreed(own->release())});
#endif
#if GAMMAD_WITH_LEVEL_ZERO
  if (auto own = OpenLevelZeroQueue(); own.ok())
    vendors.push_back({"ze", NeverFreed(own->release())});
#endif
  return vendors;
}

inline const std::vector<Vendor>& Vendors() {
  static const std::vector<Vendor> kVendors = FindVendors();
  return kVendors;
}

class OnAQueue : public testing::TestWithParam<Vendor> {
 protected:
  static OwnQueue& own() { return *GetParam().own; }
  static bool on_gpu() { return own().queue().kind != DeviceQueue::Kind::kCpu; }
  static bool has_graphs() {
    const DeviceQueue::Kind kind = own().queue().kind;
    return kind == DeviceQueue::Kind::kCuda || kind == DeviceQueue::Kind::kHip;
  }

  template <typename T>
  T* Put(const std::vector<T>& values) {
    const auto bytes = std::as_bytes(std::span(values));
    std::byte* const to = own().Allocate(bytes.size());
    own().Upload(to, sources_.emplace_back(bytes.begin(), bytes.end()));
    return reinterpret_cast<T*>(to);
  }

  static std::span<double> Doubles(size_t count) {
    return {reinterpret_cast<double*>(own().Allocate(count * sizeof(double))),
            count};
  }

  static std::vector<double> Get(std::span<const double> from) {
    std::vector<double> values(from.size());
    std::memcpy(
        values.data(),
        own().Download(std::as_bytes(from).data(), from.size_bytes()).data(),
        from.size_bytes());
    return values;
  }

 private:
  std::vector<std::vector<std::byte>> sources_;
};

}  // namespace gammad

#endif  // GAMMAD_TESTS_SUPPORT_ON_A_QUEUE_H_
