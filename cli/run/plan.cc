#include "cli/run/plan.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "cli/run/link.h"
#include "common/status_macros.h"

namespace gammad::launcher {
namespace {

// The members that are text, for a Plan that is const or not.
auto TextsOf(auto& plan) {
  return std::array{&plan.head,          &plan.password,
                    &plan.token,         &plan.authority.certificate,
                    &plan.authority.key, &plan.folder,
                    &plan.daemon,        &plan.scheduler,
                    &plan.options.cpus,  &plan.options.ze_mask};
}

}  // namespace

std::string Plan::ToString() const {
  Fields fields = {GAMMAD_VERSION, absl::FormatDuration(options.timeout),
                   absl::FormatDuration(options.grace),
                   options.verbose ? "verbose" : ""};
  for (const std::string* text : TextsOf(*this)) fields.push_back(*text);
  fields.insert(fields.end(), options.settings.begin(), options.settings.end());
  return Encode(fields);
}

absl::StatusOr<Plan> Plan::Parse(const std::string& text) {
  Plan plan;
  const Fields fields = Decode(text);
  auto field = fields.begin();
  if (fields.size() < 4 + TextsOf(plan).size() || *field++ != GAMMAD_VERSION ||
      !absl::ParseDuration(*field++, &plan.options.timeout) ||
      !absl::ParseDuration(*field++, &plan.options.grace)) {
    return absl::InvalidArgumentError(absl::StrCat(
        kAgentFlag, " needs the ", kPlanVariable, " of a gammad-run ",
        GAMMAD_VERSION, "; does srun or mpiexec pass the environment on?"));
  }
  plan.options.verbose = !(field++)->empty();
  for (std::string* member : TextsOf(plan)) *member = *field++;
  plan.options.settings.assign(field, fields.end());
  return plan;
}

absl::Status Plan::Equip(const Folder& place) const {
  GAMMAD_RETURN_IF_ERROR(place.Write(kAuthorityFile, authority.certificate));
  return place.Write(kTokenFile, absl::StrCat("job ", token, "\n"));
}

}  // namespace gammad::launcher
