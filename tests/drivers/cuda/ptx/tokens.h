// A cursor over the words and punctuation of PTX. What does not fit is a
// misuse, with the line that has it.
#ifndef GAMMAD_TESTS_DRIVERS_CUDA_PTX_TOKENS_H_
#define GAMMAD_TESTS_DRIVERS_CUDA_PTX_TOKENS_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace gammad::drivers::ptx {

// Such as "PTX line 7, `ret;`".
std::string DescribeLine(absl::string_view ptx, size_t position);

class Tokens {
 public:
  // `ptx` outlives this and every token.
  explicit Tokens(absl::string_view ptx);

  bool AtEnd() const { return next_ + 1 == tokens_.size(); }
  // Empty at the end.
  absl::string_view Peek() const { return tokens_[next_]; }
  absl::string_view Take();
  bool Accept(absl::string_view token);
  void Expect(absl::string_view token);

  bool AtNumber() const;
  // An integer in two's complement, or the bits of a float.
  uint64_t TakeNumber();

  // Takes all up to and including the `close` that matches an `open` which has
  // been taken already.
  void SkipToMatching(absl::string_view open, absl::string_view close);

  size_t Tell() const { return next_; }
  void Seek(size_t place) { next_ = place; }

  // Where the last token taken is in the PTX.
  uint32_t position() const;

  [[noreturn]] void Refuse(absl::string_view why) const;

 private:
  const absl::string_view ptx_;
  std::vector<absl::string_view> tokens_;
  size_t next_ = 0;
};

}  // namespace gammad::drivers::ptx

#endif  // GAMMAD_TESTS_DRIVERS_CUDA_PTX_TOKENS_H_
