#include "engine/checks/in_stream_check.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <random>
#include <vector>

#include "absl/strings/str_cat.h"
#include "engine/checks/known_answers.h"
#include "engine/checks/self_check.h"
#include "engine/gpu/launch.h"
#include "engine/in_process/cpu.h"
#include "kernels/work/work.h"

namespace gammad {
namespace {

constexpr int64_t kColumns = 1001;

// The start of both buffers. The samples follow it.
struct Inputs {
  uint64_t seed;
  uint64_t offset;
  double wide[kMostOperands][kColumns];
  float narrow[kMostOperands][kColumns];
};

// Fills `to` on the CPU, with the seed and the offset that the device reads.
absl::Status FillAlike(const StridedWork& strided, const Inputs& inputs,
                       std::byte* to) {
  return FillOnCpu(strided, to,
                   {.checked = false,
                    .device_seed = &inputs.seed,
                    .device_offset = &inputs.offset});
}

class InStreamTest {
 public:
  InStreamTest(const PrivateStream& own, Module module)
      : own_(own),
        module_(module),
        inputs_(*reinterpret_cast<Inputs*>(own.host.get())),
        samples_(own.host.get() + sizeof(Inputs)) {}

  absl::Status Run() {
    for (const KnownAnswer& answer : KnownAnswers(module_.distribution))
      GAMMAD_RETURN_IF_ERROR(Check(answer));
    GAMMAD_ASSIGN_OR_RETURN(const StridedWork strided,
                            LongLaunch(Dtype::kBf16));
    std::vector<std::byte> expected(BytesOf(strided.work));
    GAMMAD_RETURN_IF_ERROR(FillAlike(strided, inputs_, expected.data()));
    GAMMAD_RETURN_IF_ERROR(LaunchAndFetch(strided));
    if (std::memcmp(expected.data(), samples_, expected.size()) == 0)
      return absl::OkStatus();
    return absl::DataLossError(absl::StrCat(
        "the samples of a launch of ", strided.work.count,
        " differ from the CPU's (the seed is ", inputs_.seed, ")"));
  }

  absl::StatusOr<Probe> StartProbe() {
    // Any dtype in turn, but most often the one that shows every bit.
    const uint64_t turn = DrawSeed() % (2 * kDtypes.size());
    GAMMAD_ASSIGN_OR_RETURN(
        const StridedWork whole,
        LongLaunch(turn < kDtypes.size() ? kDtypes.at(turn) : Dtype::kF64));
    GAMMAD_RETURN_IF_ERROR(Launch(whole));
    // The arrays repeat after so many samples.
    const int64_t period = whole.work.width == 0 ? kColumns : kColumns - 4;
    StridedWork end = whole;
    end.work.count = period;
    end.extents = {period};
    for (StridedArray& array : end.arrays) {
      if (array.data != nullptr) array.strides.resize(1);
    }
    const size_t bytes = BytesOf(end.work);
    Probe probe = {module_, std::vector<std::byte>(2 * bytes)};
    for (const size_t i : {0, 1}) {
      end.work.offset = i * (whole.work.count - period);
      GAMMAD_RETURN_IF_ERROR(
          FillAlike(end, inputs_, &probe.expected[i * bytes]));
      GAMMAD_RETURN_IF_ERROR(own_.stream->CopyToHost(
          samples_ + i * bytes,
          OnDevice(samples_) + end.work.offset * SampleBytes(end.work), bytes));
    }
    return probe;
  }

 private:
  // The seed, the offset and the first operand come from device memory.
  absl::Status Check(const KnownAnswer& answer) {
    Work work = answer.work;
    inputs_.seed = std::exchange(work.seed, 0);
    inputs_.offset = std::exchange(work.offset, 0);
    inputs_.wide[0][0] = work.operands[0].scalar;
    work.operands[0].form = Operand::Form::kArray;
    Array first = {inputs_.wide[0]};
    if (const auto row = std::exchange(work.row, nullptr)) {
      std::ranges::copy(*row, inputs_.wide[0]);
      first.dimensions = {work.width};
    }
    const int64_t dimensions[] = {static_cast<int64_t>(work.count)};
    GAMMAD_ASSIGN_OR_RETURN(const StridedWork strided,
                            Broadcast(work, dimensions, {&first}));
    GAMMAD_RETURN_IF_ERROR(LaunchAndFetch(strided));
    if (Digest({samples_, BytesOf(work)}) == answer.digest)
      return absl::OkStatus();
    return absl::DataLossError(
        absl::StrCat("wrong samples for the known answer '", answer.name,
                     "' of ", InfoOf(module_.distribution).name));
  }

  // It goes past the first grid stride, with a new seed so that what memory
  // holds cannot pass. Its arrays are f32, reversed, and have a bad element.
  absl::StatusOr<StridedWork> LongLaunch(Dtype dtype) {
    GAMMAD_ASSIGN_OR_RETURN(const Grid grid,
                            own_.stream->Load(SamplerOf(module_)));
    const uint64_t stride = grid.stride();
    const auto parameters = InfoOf(module_.distribution).parameters();
    Work work = {.distribution = module_.distribution, .dtype = dtype};
    inputs_.seed = DrawSeed();
    inputs_.offset = (uint64_t{1} << 32) - stride / 2;
    std::mt19937_64 random(inputs_.seed);
    std::array<Array, kMostOperands> arrays;
    GivenArrays given = {};
    const bool rows = module_.operation == Operation::kRowsFill;
    for (size_t k = 0; k < parameters.size(); ++k) {
      Scatter(module_.distribution, k, random, inputs_.wide[k]);
      if (!rows) inputs_.wide[k][kColumns - 1] = parameters[k].examples[0];
      std::ranges::copy(inputs_.wide[k], inputs_.narrow[k]);
      inputs_.narrow[k][k] = std::numeric_limits<float>::quiet_NaN();
      arrays[k] = {&inputs_.narrow[k][kColumns - 1], Dtype::kF32};
      if (module_.operation != Operation::kLoadedFill) {
        arrays[k].dimensions = {kColumns};
        arrays[k].strides = {-int64_t{sizeof(float)}};
      }
      work.operands[k].form = Operand::Form::kArray;
      given[k] = &arrays[k];
    }
    // Rows lie one element apart, and overlap.
    if (rows) {
      work.width = kScatteredWidth;
      arrays[1].dimensions = {kColumns - 4};
      arrays[0].dimensions = {kColumns - 4, work.width};
      arrays[0].strides.push_back(arrays[0].strides[0]);
    }
    const uint64_t room =
        (PrivateStream::kBytes - sizeof(Inputs)) / SizeOf(work.dtype) -
        5 * kColumns;
    const int64_t dimensions[] = {
        static_cast<int64_t>(std::min(room, stride * 5 / 4 + 4 * kColumns)) /
                (kColumns * work.values()) +
            (rows ? 1 : 0),
        rows ? kColumns - 4 : kColumns};
    return Broadcast(work, dimensions, given);
  }

  template <typename T>
  T* OnDevice(T* on_host) const {
    return reinterpret_cast<T*>(
        own_.device.get() +
        (reinterpret_cast<const std::byte*>(on_host) - own_.host.get()));
  }

  // For arrays among the inputs.
  absl::Status Launch(StridedWork strided) {
    CommandStream& stream = *own_.stream;
    for (StridedArray& array : strided.arrays) {
      if (array.data != nullptr) array.data = OnDevice(array.data);
    }
    GAMMAD_RETURN_IF_ERROR(
        stream.CopyToDevice(OnDevice(&inputs_), &inputs_, sizeof(Inputs)));
    return LaunchStrided(stream, std::nullopt, module_, strided,
                         {OnDevice(samples_), OnDevice(&inputs_.seed),
                          OnDevice(&inputs_.offset)});
  }

  // Leaves the result in samples_.
  absl::Status LaunchAndFetch(const StridedWork& strided) {
    GAMMAD_RETURN_IF_ERROR(Launch(strided));
    GAMMAD_RETURN_IF_ERROR(own_.stream->CopyToHost(samples_, OnDevice(samples_),
                                                   BytesOf(strided.work)));
    return own_.Await();
  }

  const PrivateStream& own_;
  const Module module_;
  Inputs& inputs_;
  std::byte* const samples_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<PrivateStream>> PrivateStream::Open(
    GpuContext& context) {
  auto own = std::make_unique<PrivateStream>();
  GAMMAD_ASSIGN_OR_RETURN(own->host, context.Allocate(Memory::kHost, kBytes));
  GAMMAD_ASSIGN_OR_RETURN(own->device,
                          context.Allocate(Memory::kDevice, kBytes));
  GAMMAD_ASSIGN_OR_RETURN(own->stream,
                          context.NewStream(Conversions::kSoftware));
  return own;
}

// The caller's own kernels may hold the device for long.
absl::Status PrivateStream::Await() const {
  return gammad::Await(*stream, absl::Minutes(10));
}

absl::Status TestInStream(const PrivateStream& own, Module module) {
  return InStreamTest(own, module).Run();
}

absl::StatusOr<Probe> Probe::Start(const PrivateStream& own, Module module) {
  return InStreamTest(own, module).StartProbe();
}

bool Probe::Matches(const PrivateStream& own) const {
  return std::memcmp(expected.data(), own.host.get() + sizeof(Inputs),
                     expected.size()) == 0;
}

}  // namespace gammad
