// A thread block's shared memory, which remembers who touched what, and when.
//
// Two threads race if they touch the same bytes, other than both reading or
// both atomically, with no barrier between them. Within a warp, `__syncwarp`
// also counts, but a vote or a shuffle does not. So a race is found in whatever
// order the threads happen to run.
#ifndef GAMMAD_TESTS_DRIVERS_COMMON_SHARED_MEMORY_H_
#define GAMMAD_TESTS_DRIVERS_COMMON_SHARED_MEMORY_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace gammad::drivers {

enum class Access : uint8_t { kRead, kWrite, kAtomic };

class SharedMemory {
 public:
  // Every write covers whole grains, whose size is a power of two.
  SharedMemory(size_t size, uint32_t grain, uint32_t warps);

  size_t size() const { return bytes_.size(); }
  std::byte* data() { return bytes_.data(); }

  // Forgets what was written.
  void StartThreadBlock();
  void SyncThreads() { barrier_time_ = ++now_; }
  void SyncWarp(uint32_t warp) { sync_times_[warp] = ++now_; }

  // Records an access within bounds. Returns false if it races.
  template <Access kAccess>
  bool Touch(uint32_t address, uint32_t size, uint16_t warp, uint16_t lane) {
    const Visit visit = {now_, warp, lane};
    for (Grain& grain : GrainsOf(address, size)) {
      if (Races(grain.write, visit) ||
          (kAccess != Access::kRead && Races(grain.read, visit)) ||
          (kAccess != Access::kAtomic && Races(grain.atomic, visit))) {
        return false;
      }
      Join(kAccess == Access::kRead    ? grain.read
           : kAccess == Access::kWrite ? grain.write
                                       : grain.atomic,
           visit);
    }
    return true;
  }

  bool IsWritten(uint32_t address, uint32_t size) {
    bool written = true;
    for (const Grain& grain : GrainsOf(address, size))
      written &= grain.written_in == thread_block_;
    return written;
  }

  // Storing an unwritten value leaves the memory unwritten.
  void SetWritten(uint32_t address, uint32_t size, bool written) {
    for (Grain& grain : GrainsOf(address, size))
      grain.written_in = written ? thread_block_ : 0;
  }

 private:
  // Stands for several warps, or several lanes of one.
  static constexpr uint16_t kSeveral = UINT16_MAX;

  struct Visit {
    uint32_t time = 0;
    uint16_t warp = 0;
    uint16_t lane = 0;
  };

  struct Grain {
    Visit write;
    Visit atomic;
    Visit read;
    uint32_t written_in = 0;
  };

  std::span<Grain> GrainsOf(uint32_t address, uint32_t size) {
    return {&grains_[address >> shift_], ((size - 1) >> shift_) + 1};
  }

  bool Races(Visit past, Visit visit) const {
    return past.time >= barrier_time_ &&
           (past.warp != visit.warp ||
            (past.lane != visit.lane && past.time >= sync_times_[visit.warp]));
  }

  void Join(Visit& past, Visit visit) const {
    if (Races(past, visit)) {
      visit.lane = kSeveral;
      if (past.warp != visit.warp) visit.warp = kSeveral;
    }
    past = visit;
  }

  const int shift_;
  std::vector<std::byte> bytes_;
  std::vector<Grain> grains_;
  uint32_t thread_block_ = 0;
  uint32_t now_ = 0;
  uint32_t barrier_time_ = 0;
  std::vector<uint32_t> sync_times_;
};

}  // namespace gammad::drivers

#endif  // GAMMAD_TESTS_DRIVERS_COMMON_SHARED_MEMORY_H_
