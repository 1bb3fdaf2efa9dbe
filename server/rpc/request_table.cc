#include "server/rpc/request_table.h"

#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/ascii.h"

namespace gammad {
namespace {

// A key has no blank, so no two pairs give the same text.
uint64_t IdOf(const std::string& tenant, const std::string& key) {
  const std::string text = absl::StrCat(key, " ", tenant);
  std::array<uint64_t, SHA256_DIGEST_LENGTH / 8> digest = {};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return digest[0];
}

// Clients retry after CANCELLED.
absl::Status WasCancelled(uint64_t id) {
  return absl::AbortedError(absl::StrCat(
      "request ", RequestIdText(id), " was cancelled with `gammactl cancel`"));
}

}  // namespace

std::string RequestIdText(uint64_t id) {
  return absl::StrCat(absl::Hex(id, absl::kZeroPad16));
}

absl::StatusOr<uint64_t> ParseRequestId(absl::string_view text) {
  uint64_t id = 0;
  if (absl::SimpleHexAtoi(text, &id) &&
      RequestIdText(id) == absl::AsciiStrToLower(text))
    return id;
  return absl::InvalidArgumentError(
      absl::StrCat("id is ", Quoted(text),
                   "; it must be 16 hex digits, as `gammactl calls` shows"));
}

RequestTable::RequestTable() { cancelled_.reserve(kMostCancelled); }

RequestTable::Row RequestTable::Request::Now() const {
  Row now = row;
  for (const auto& part : parts) {
    const uint64_t reached = std::clamp(part->range_.offset + part->samples,
                                        row.whole.offset, row.whole.end());
    now.done = std::max(now.done, reached - row.whole.offset);
    now.device_seconds += part->device_seconds;
  }
  return now;
}

absl::StatusOr<std::shared_ptr<RequestTable::Part>> RequestTable::Join(
    const std::string& tenant, const RequestTag& tag, const std::string& job) {
  const bool tagged = !tag.key.empty();
  auto part = std::make_shared<Part>();
  part->id_ = IdOf(tenant, tagged ? tag.key : absl::StrCat("\n", ++untagged_));
  const absl::MutexLock lock(&mutex_);
  if (std::ranges::count(cancelled_, part->id_) != 0)
    return WasCancelled(part->id_);
  const auto [entry, is_new] = requests_.try_emplace(part->id_);
  Request& request = entry->second;
  if (!is_new && request.parts.empty()) std::erase(lingering_, part->id_);
  request.row.id = part->id_;
  request.row.tenant = tenant;
  request.row.job = job;
  request.row.whole = tag.whole;
  request.tagged = tagged;
  request.parts.push_back(part);
  return part;
}

RequestTable::Request* RequestTable::RequestOf(const Part& part) {
  const auto found = requests_.find(part.id_);
  const bool joined =
      found != requests_.end() &&
      std::ranges::count(found->second.parts, &part,
                         [](const auto& each) { return each.get(); }) != 0;
  return joined ? &found->second : nullptr;
}

void RequestTable::Describe(Part& part, const std::string& work, Range range) {
  const absl::MutexLock lock(&mutex_);
  Request* const request = RequestOf(part);
  if (request == nullptr) return;
  part.range_ = range;
  request->row.work = work;
  if (!request->tagged) request->row.whole = range;
  if (range.offset == request->row.whole.offset) request->row.done = 0;
}

void RequestTable::StopWith(Part& part, Stopper stop) {
  {
    const absl::MutexLock lock(&mutex_);
    const Request* const request = RequestOf(part);
    if (request == nullptr) return;
    if (!request->cancelled) {
      part.stop_ = std::move(stop);
      return;
    }
  }
  stop(WasCancelled(part.id_));
}

void RequestTable::Leave(Part& part, bool ended_well, bool again) {
  const absl::MutexLock lock(&mutex_);
  Request* const request = RequestOf(part);
  if (request == nullptr) return;
  request->row.done = request->Now().done;
  request->row.device_seconds += part.device_seconds;
  std::erase_if(request->parts,
                [&part](const auto& each) { return each.get() == &part; });
  if (!request->parts.empty()) return;
  if (request->tagged && ended_well && !request->cancelled &&
      (again || request->row.done < request->row.whole.count)) {
    request->idle = {};
    lingering_.push_back(part.id_);
  } else {
    requests_.erase(part.id_);
  }
  ForgetIdle();
}

void RequestTable::ForgetIdle() {
  for (; !lingering_.empty(); lingering_.pop_front()) {
    if (lingering_.size() <= kMostLingering &&
        requests_.at(lingering_.front()).idle.Elapsed() < kLinger)
      break;
    requests_.erase(lingering_.front());
  }
}

std::vector<RequestTable::Row> RequestTable::List() {
  const absl::MutexLock lock(&mutex_);
  ForgetIdle();
  std::vector<Row> rows;
  for (const auto& [id, request] : requests_) {
    if (!request.cancelled &&
        (!request.parts.empty() || request.row.done < request.row.whole.count))
      rows.push_back(request.Now());
  }
  return rows;
}

std::optional<std::string> RequestTable::Cancel(
    uint64_t id, const std::function<bool(const std::string&)>& may) {
  absl::ReleasableMutexLock lock(&mutex_);
  ForgetIdle();
  const auto found = requests_.find(id);
  if (found == requests_.end() || found->second.cancelled ||
      !may(found->second.row.tenant))
    return std::nullopt;
  Request& request = found->second;
  request.cancelled = true;
  if (cancelled_.size() == kMostCancelled) cancelled_.erase(cancelled_.begin());
  cancelled_.push_back(id);
  std::string tenant = request.row.tenant;
  std::vector<Stopper> stoppers;
  for (const auto& part : request.parts) {
    if (part->stop_) stoppers.push_back(part->stop_);
  }
  lock.Release();
  for (const Stopper& stop : stoppers) stop(WasCancelled(id));
  return tenant;
}

}  // namespace gammad
