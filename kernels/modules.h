// The GPU kernels as they are embedded in the program. cmake/Embed.cmake
// defines these functions for the backends that the build includes.
#ifndef GAMMAD_KERNELS_MODULES_H_
#define GAMMAD_KERNELS_MODULES_H_

#include <cstdint>
#include <span>

namespace gammad {

// With the device's own f16 and bf16 conversions, and without.
std::span<const uint8_t> SpirvNative();
std::span<const uint8_t> SpirvSoftware();
std::span<const uint8_t> FatbinNative();
std::span<const uint8_t> FatbinSoftware();

}  // namespace gammad

#endif  // GAMMAD_KERNELS_MODULES_H_
