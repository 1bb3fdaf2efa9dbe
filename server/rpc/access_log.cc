#include "server/rpc/access_log.h"

#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "common/never_freed.h"
#include "common/stopwatch.h"
#include "common/text.h"
#include "spdlog/spdlog.h"

namespace gammad {
namespace {

spdlog::logger& LogOfEveryLevel() {
  static spdlog::logger& log = *NeverFreed(
      new spdlog::logger("gammad", spdlog::default_logger()->sinks().front()));
  return log;
}

}  // namespace

void LogCall(const CallRecord& call) {
  LogOfEveryLevel().info(
      "call method={} status={} tenant={} peer={} job={} request={} work={} "
      "samples={} seconds={:.6f} device_seconds={:.6f}",
      call.method, absl::StatusCodeToString(call.code), Quoted(call.tenant),
      Quoted(call.peer), Quoted(call.job), Quoted(call.request),
      Quoted(call.work), call.samples, call.seconds, call.device_seconds);
}

void LogRefusal(absl::string_view who_and_why) {
  constexpr uint64_t kEachMinute = 10;
  static auto& mutex = *NeverFreed(new absl::Mutex);
  static Stopwatch minute;
  static uint64_t refusals = 0;  // In that minute.
  absl::ReleasableMutexLock lock(&mutex);
  std::string note;
  if (minute.Elapsed() > absl::Minutes(1)) {
    if (refusals > kEachMinute)
      note = absl::StrCat(" (after ", refusals - kEachMinute, " not logged)");
    minute = {};
    refusals = 0;
  }
  if (++refusals > kEachMinute) return;
  if (refusals == kEachMinute) note = " (no more are logged this minute)";
  lock.Release();
  LogOfEveryLevel().warn("refused credentials: {}{}", std::string(who_and_why),
                         note);
}

}  // namespace gammad
