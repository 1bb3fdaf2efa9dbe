// The C API's generators, with a daemon and without.

#include "gammad/generator.h"

#include "client/c/calls.h"
#include "client/lone.h"
#include "client/resolve.h"
#include "common/status_macros.h"

struct gammad_generator {
  gammad_generator(const gammad::Client* with, const gammad::Position& start)
      : own(start) {
    if (with != nullptr) served.emplace(*with, start);
  }

  const gammad::Client* client() const {
    return served ? &served->client() : nullptr;
  }
  gammad::Rng& rng() { return served ? served->rng() : own; }
  gammad::Position position() const {
    return served ? served->position() : own.position();
  }

  std::optional<gammad::Generator> served;
  gammad::Rng own;  // Where it stands, if it is not served.
};

namespace {

using gammad::c::Guard;

int Next(gammad_generator* generator, const gammad::Gamma& gamma,
         double* sample) {
  return Guard(
      [&] {
        GAMMAD_ASSIGN_OR_RETURN(*sample, generator->served
                                             ? generator->served->Next(gamma)
                                             : generator->own.Next(gamma));
        return absl::OkStatus();
      },
      generator, sample);
}

// Empty unless the request says nothing but what one sample needs.
std::optional<gammad::cpu::LoneSample> LoneSampleOf(
    const gammad_request& request) {
  const gammad::Samples& samples = request.samples;
  if (!request.distribution || request.queue || request.width != 0 ||
      request.component || request.short_of_memory || !request.result.empty() ||
      samples.stream != 0 || samples.offset != 0 || !samples.devices.empty() ||
      std::ranges::any_of(samples.dimensions,
                          [](int64_t n) { return n != 1; }) ||
      request.options.is_placed_on_device())
    return std::nullopt;
  const auto number = gammad::DistributionNamed(*request.distribution);
  if (!number.ok()) return std::nullopt;
  const auto dtype = request.dtype ? static_cast<gammad::Dtype>(*request.dtype)
                                   : gammad::InfoOf(*number).default_dtype();
  if (dtype != gammad::Dtype::kF64 && dtype != gammad::Dtype::kI64)
    return std::nullopt;
  gammad::NamedValues values;
  for (const auto& [name, value] : request.parameters)
    values.push_back({name, value.scalar.value_or(0), value.array.has_value()});
  return gammad::LoneSampleOf(*number, values, samples.log, dtype);
}

absl::Status StoreNext(gammad::Rng& rng, const gammad::cpu::LoneSample& sample,
                       void* out) {
  GAMMAD_ASSIGN_OR_RETURN(const gammad::Position at, rng.Skip(1));
  const double x = gammad::SampleAt(at, sample);
  if (sample.dtype == gammad::Dtype::kF64) {
    *static_cast<double*>(out) = x;
  } else {
    *static_cast<int64_t*>(out) = static_cast<int64_t>(x);
  }
  return absl::OkStatus();
}

absl::Status Restore(const gammad::Client* client, const char* position,
                     gammad_generator** generator) {
  GAMMAD_ASSIGN_OR_RETURN(const gammad::Position start,
                          gammad::Position::Parse(position));
  *generator = new gammad_generator(client, start);
  return absl::OkStatus();
}

}  // namespace

int gammad_default_rng(uint64_t seed, uint64_t stream,
                       gammad_generator** generator) {
  return Guard(
      [&] {
        *generator = new gammad_generator(nullptr, {seed, stream});
        return absl::OkStatus();
      },
      generator);
}

int gammad_generator_new(const gammad_client* client, uint64_t seed,
                         uint64_t stream, gammad_generator** generator) {
  return Guard(
      [&] {
        *generator = new gammad_generator(&client->client, {seed, stream});
        return absl::OkStatus();
      },
      client, generator);
}

int gammad_generator_advance(gammad_generator* generator, uint64_t count) {
  return Guard([&] { return generator->rng().Skip(count).status(); },
               generator);
}

void gammad_generator_free(gammad_generator* generator) { delete generator; }

int gammad_generator_spawn(gammad_generator* generator, size_t count,
                           gammad_generator** children) {
  return Guard(
      [&] {
        GAMMAD_ASSIGN_OR_RETURN(const std::vector<gammad::Rng> spawned,
                                generator->rng().Spawn(count));
        std::vector<std::unique_ptr<gammad_generator>> made;
        made.reserve(count);
        for (const gammad::Rng& child : spawned)
          made.push_back(std::make_unique<gammad_generator>(generator->client(),
                                                            child.position()));
        for (auto& child : made) *children++ = child.release();
        return absl::OkStatus();
      },
      generator, children);
}

int gammad_next_with_scale(gammad_generator* generator, double shape,
                           double scale, double* sample) {
  return Next(generator, {.shape = shape, .scale = scale}, sample);
}

int gammad_next_with_rate(gammad_generator* generator, double shape,
                          double rate, double* sample) {
  return Next(generator, {.shape = shape, .rate = rate}, sample);
}

int gammad_generator_fill(gammad_generator* generator,
                          const gammad_request* request, void* out,
                          uint64_t count) {
  return Guard(
      [&] {
        if (count == 1 && out != nullptr && !generator->served) {
          if (const auto sample = LoneSampleOf(*request))
            return StoreNext(generator->own, *sample, out);
        }
        const auto fill = [&](const gammad::Position& at) {
          GAMMAD_ASSIGN_OR_RETURN(
              const auto call,
              gammad::c::Call::Of(generator->client(), *request, count, &at));
          return call.Fill(out);
        };
        return generator->rng().Take(count, fill,
                                     request->options.device_offset != nullptr);
      },
      generator, request);
}

int gammad_generator_save(const gammad_generator* generator,
                          char position[GAMMAD_POSITION_SIZE]) {
  return Guard(
      [&] {
        position[generator->position().ToString().copy(
            position, GAMMAD_POSITION_SIZE - 1)] = '\0';
        return absl::OkStatus();
      },
      generator, position);
}

int gammad_generator_restore(const gammad_client* client, const char* position,
                             gammad_generator** generator) {
  return Guard([&] { return Restore(&client->client, position, generator); },
               client, position, generator);
}

int gammad_restore_rng(const char* position, gammad_generator** generator) {
  return Guard([&] { return Restore(nullptr, position, generator); }, position,
               generator);
}
