// gammad on a SYCL queue, for a program that includes SYCL itself:
//
//   rng.Fill(gamma, out, {.queue = gammad::SyclQueue(queue)});
//
// It needs Intel's SYCL runtime, from 2025.0 on. Any C++17 compiler will do,
// because the kernels come as SPIR-V.
#ifndef GAMMAD_INCLUDE_GAMMAD_SYCL_HPP_
#define GAMMAD_INCLUDE_GAMMAD_SYCL_HPP_

#include <algorithm>
#include <cstdio>
#include <exception>
#include <functional>
#include <string>
#include <sycl/sycl.hpp>
#include <vector>

#include "gammad/device_queue.h"
#include "gammad/sycl_bridge.h"

namespace gammad {
namespace sycl_internal {

namespace extension = ::sycl::ext::oneapi::experimental;
using Bundle = ::sycl::kernel_bundle<::sycl::bundle_state::executable>;

inline ::sycl::queue& QueueAt(void* queue) {
  return *static_cast<::sycl::queue*>(queue);
}

template <typename Function>
const char* Try(Function function) noexcept {
  thread_local char message[1024];
  try {
    function();
    return nullptr;
  } catch (const std::exception& error) {
    std::snprintf(message, sizeof(message), "%s", error.what());
    return message;
  }
}

inline void Identify(void* queue, uint64_t key[2]) {
  key[0] = std::hash<::sycl::context>()(QueueAt(queue).get_context());
  key[1] = std::hash<::sycl::device>()(QueueAt(queue).get_device());
}

inline const char* Describe(void* queue, SyclBridge::Description* to) {
  return Try([&] {
    namespace info = ::sycl::info::device;
    const ::sycl::device device = QueueAt(queue).get_device();
    std::snprintf(to->name, sizeof(to->name), "%s",
                  device.get_info<info::name>().c_str());
    // A unit of an Intel GPU runs eight threads of sixteen lanes.
    to->lanes = device.get_info<info::max_compute_units>() * 8 * 16;
    to->has_f64 = device.has(::sycl::aspect::fp64);
  });
}

inline const char* Open(void* queue, void** own) {
  return Try([&] {
    const auto rethrow = [](const ::sycl::exception_list& errors) {
      for (const std::exception_ptr& error : errors)
        std::rethrow_exception(error);
    };
    *own = new ::sycl::queue(QueueAt(queue).get_context(),
                             QueueAt(queue).get_device(), rethrow,
                             ::sycl::property::queue::in_order());
  });
}

inline const char* Allocate(void* queue, bool on_host, size_t bytes,
                            void** data) {
  return Try([&] {
    *data = on_host ? ::sycl::malloc_host(bytes, QueueAt(queue))
                    : ::sycl::malloc_device(bytes, QueueAt(queue));
  });
}

inline void Free(void* queue, void* data) {
  Try([&] { ::sycl::free(data, QueueAt(queue)); });
}

inline bool IsUsm(void* queue, const void* address) {
  auto kind = ::sycl::usm::alloc::unknown;
  Try([&] {
    kind = ::sycl::get_pointer_type(address, QueueAt(queue).get_context());
  });
  return kind != ::sycl::usm::alloc::unknown;
}

// A default context lists whole cards, and builds for none of their tiles.
inline ::sycl::device DeviceInContext(const ::sycl::queue& queue) {
  const std::vector<::sycl::device> listed = queue.get_context().get_devices();
  ::sycl::device device = queue.get_device();
  while (std::find(listed.begin(), listed.end(), device) == listed.end())
    device = device.get_info<::sycl::info::device::parent_device>();
  return device;
}

inline const char* Build(void* queue, const uint8_t* spirv, size_t bytes,
                         void** module) {
  return Try([&] {
    const auto* const begin = reinterpret_cast<const std::byte*>(spirv);
    auto source = extension::create_kernel_bundle_from_source(
        QueueAt(queue).get_context(), extension::source_language::spirv,
        std::vector<std::byte>(begin, begin + bytes));
    *module = new Bundle(extension::build(
        source, std::vector<::sycl::device>{DeviceInContext(QueueAt(queue))}));
  });
}

inline const char* Find(void* module, const char* name, void** kernel) {
  return Try([&] {
    *kernel = new ::sycl::kernel(
        static_cast<Bundle*>(module)->ext_oneapi_get_kernel(name));
  });
}

inline const char* Launch(void* queue, void* kernel, uint32_t groups,
                          uint32_t threads,
                          const SyclBridge::Argument* arguments, size_t count) {
  return Try([&] {
    ::sycl::queue& on = QueueAt(queue);
    if (!on.is_in_order()) on.ext_oneapi_submit_barrier();
    on.submit([&](::sycl::handler& handler) {
      for (size_t i = 0; i < count; ++i) {
        const SyclBridge::Argument& argument = arguments[i];
        if (argument.is_pointer) {
          void* address = *static_cast<void* const*>(argument.data);
          handler.set_arg(static_cast<int>(i), address);
        } else {
          handler.set_arg(
              static_cast<int>(i),
              extension::raw_kernel_arg(argument.data, argument.size));
        }
      }
      handler.parallel_for(
          ::sycl::nd_range<1>(size_t{groups} * threads, threads),
          *static_cast<::sycl::kernel*>(kernel));
    });
    if (!on.is_in_order()) on.ext_oneapi_submit_barrier();
  });
}

inline const char* Copy(void* queue, void* to, const void* from, size_t bytes) {
  return Try([&] { QueueAt(queue).memcpy(to, from, bytes); });
}

inline const char* Zero(void* queue, void* to, size_t bytes) {
  return Try([&] { QueueAt(queue).memset(to, 0, bytes); });
}

inline const char* Wait(void* queue) {
  return Try([&] { QueueAt(queue).wait_and_throw(); });
}

inline bool IsRecording(void* queue) {
  return QueueAt(queue).ext_oneapi_get_state() ==
         extension::queue_state::recording;
}

template <typename T>
void Delete(void* object) {
  delete static_cast<T*>(object);
}

inline constexpr SyclBridge kBridge = {sizeof(SyclBridge),
                                       Identify,
                                       Describe,
                                       Open,
                                       Delete<::sycl::queue>,
                                       Allocate,
                                       Free,
                                       IsUsm,
                                       Build,
                                       Delete<Bundle>,
                                       Find,
                                       Delete<::sycl::kernel>,
                                       Launch,
                                       Copy,
                                       Zero,
                                       Wait,
                                       IsRecording};

}  // namespace sycl_internal

// The queue must outlive the call that is given the result.
inline DeviceQueue SyclQueue(::sycl::queue& queue) {
  return DeviceQueue::Sycl(&queue, &sycl_internal::kBridge);
}

}  // namespace gammad

#endif  // GAMMAD_INCLUDE_GAMMAD_SYCL_HPP_
