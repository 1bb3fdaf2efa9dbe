// All that the engine asks of a SYCL runtime. The engine links against none: a
// process can hold only one, and that is the caller's. So these functions are
// compiled apart, from sycl.hpp.
#ifndef GAMMAD_INCLUDE_GAMMAD_SYCL_BRIDGE_H_
#define GAMMAD_INCLUDE_GAMMAD_SYCL_BRIDGE_H_

#include <cstddef>
#include <cstdint>

namespace gammad {

// `queue` is always a sycl::queue*. Each function that returns text gives null,
// or else an error's message, which lasts until the thread's next call. Members
// are only ever added, at the end.
struct SyclBridge {
  struct Description {
    char name[256];
    uint32_t lanes;  // The work items that the device runs at once.
    bool has_f64;
  };

  struct Argument {
    const void* data;
    size_t size;
    bool is_pointer;
  };

  size_t size;  // Of this struct, as the bridge was compiled.
  // Two numbers that stand for the queue's context and its device.
  void (*identify)(void* queue, uint64_t key[2]);
  const char* (*describe)(void* queue, Description* description);
  // A new queue, in order, on the same device and in the same context.
  const char* (*open)(void* queue, void** own);
  void (*close)(void* own);
  const char* (*allocate)(void* queue, bool on_host, size_t bytes, void** data);
  void (*free)(void* queue, void* data);
  bool (*is_usm)(void* queue, const void* address);
  const char* (*build)(void* queue, const uint8_t* spirv, size_t bytes,
                       void** module);
  void (*free_module)(void* module);
  const char* (*find)(void* module, const char* name, void** kernel);
  void (*free_kernel)(void* kernel);
  // In order with the queue's other commands, even if the queue is not.
  const char* (*launch)(void* queue, void* kernel, uint32_t groups,
                        uint32_t threads, const Argument* arguments,
                        size_t count);
  const char* (*copy)(void* queue, void* to, const void* from, size_t bytes);
  const char* (*zero)(void* queue, void* to, size_t bytes);
  const char* (*wait)(void* queue);
  bool (*is_recording)(void* queue);  // Into a graph.
};

}  // namespace gammad

#endif  // GAMMAD_INCLUDE_GAMMAD_SYCL_BRIDGE_H_
