// Summaries whose pieces Python carries to other processes. The questions and
// the replies are those that a daemon would get and give.

#include "client/python/workers.h"

#include "client/python/request.h"
#include "common/status_macros.h"
#include "proto/summaries.h"

namespace gammad::python {
namespace {

// A kind of summary is its place here, and in AnyAccumulator.
using Messages =
    std::tuple<std::pair<v1::MomentsRequest, v1::MomentsResponse>,
               std::pair<v1::HistogramRequest, v1::HistogramResponse>,
               std::pair<v1::TallyRequest, v1::TallyResponse>>;

template <typename Function>
auto WithKind(size_t kind, Function use) {
  if (kind == 0) return use(std::integral_constant<size_t, 0>());
  if (kind == 1) return use(std::integral_constant<size_t, 1>());
  return use(std::integral_constant<size_t, 2>());
}

nb::bytes Serialized(const google::protobuf::MessageLite& message) {
  const std::string text = message.SerializeAsString();
  return nb::bytes(text.data(), text.size());
}

void ParseInto(google::protobuf::MessageLite& message, const nb::bytes& bytes) {
  if (!message.ParseFromArray(bytes.c_str(), static_cast<int>(bytes.size())))
    throw DataLossError("a piece of a summary was damaged on its way");
}

template <size_t kKind, typename Sum>
absl::Status AskWorkers(nb::handle ask, Sum& sum, const Progress& progress) {
  auto [question, reply] = std::tuple_element_t<kKind, Messages>();
  WriteQuestion(sum, question);
  const Work& work = sum.work();
  const uint64_t least = std::max<uint64_t>(sum.SliceSize(1024), kBlockSize);
  uint64_t done = 0;
  for (const nb::handle piece :
       ask(nb::make_tuple(kKind, Serialized(question), work.component,
                          work.seed, work.stream),
           work.offset, work.count, least)) {
    const auto [count, bytes, devices] =
        nb::cast<std::tuple<uint64_t, nb::bytes, std::set<std::string>>>(piece);
    ParseInto(reply, bytes);
    GAMMAD_RETURN_IF_ERROR(AddReply(reply, {work.offset + done, count}, sum));
    for (const std::string& device : devices) sum.Credit(device);
    done += count;
    if (progress && !progress(done))
      return absl::CancelledError("the caller cancelled the call");
  }
  return absl::OkStatus();
}

// The reply, and the devices that made it.
nb::object Answer(const CallRequest& request, const QueueTuple& queue,
                  size_t kind, const nb::bytes& asked) {
  const Venue here = InProcess(QueueOf(queue));
  return WithKind(kind, [&](auto known) -> nb::object {
    auto [question, reply] = std::tuple_element_t<known(), Messages>();
    ParseInto(question, asked);
    const auto sum = Unwrap(ReadQuestion(question, request.work()));
    Raise(UntilSignal(
        [&](const Progress& progress) { return here(sum.get(), progress); }));
    WriteReply(*sum, reply);
    return nb::make_tuple(Serialized(reply), sum->devices());
  });
}

}  // namespace

Venue OnWorkers(nb::handle ask) {
  return [ask](AnyAccumulator sum, const Progress& progress) {
    return WithKind(sum.index(), [&](auto known) {
      return AskWorkers<known()>(ask, *std::get<known()>(sum), progress);
    });
  };
}

void DefineWorkers(nb::module_& module) { module.def("answer", Answer); }

}  // namespace gammad::python
