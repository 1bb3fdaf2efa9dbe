#include "tests/drivers/cuda/ptx/warp.h"

#include "absl/strings/str_cat.h"
#include "tests/drivers/common/misuse.h"
#include "tests/drivers/cuda/ptx/tokens.h"

namespace gammad::drivers::ptx {

void Warp::Fail(uint32_t position, absl::string_view why) const {
  Misuse(launch.program.name, ", block ", launch.block, ", warp ", index, ", ",
         DescribeLine(launch.program.ptx, position), ": ", why);
}

void Warp::FailUnwritten(uint32_t position, const char* use) const {
  Fail(position,
       absl::StrCat(use, " depends on a value that was never written"));
}

}  // namespace gammad::drivers::ptx
