// The C API's generators, with a daemon and without.

#include "gammad/generator.h"

#include "client/c/calls.h"
#include "client/lone.h"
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

// False if it leaves them to a Call.
bool TakeFew(gammad::Rng& rng, const gammad_request& request, uint64_t count,
             void* out) {
  if (!request.has_only_parameters()) return false;
  gammad::NamedSample sample(request.row(), request.samples.log,
                             request.type());
  if (!request.distribution && !request.parameters.contains("shape"))
    sample.Give("shape", 1);
  for (const auto& [name, value] : request.parameters) {
    if (value.array) return false;
    sample.Give(name, *value.scalar);
  }
  return sample.Take(rng, count, out);
}

// Of the Fortran module, which keeps each in so many bytes with a zero behind.
using FortranName = std::array<char, 32>;

absl::string_view TextOf(const FortranName& name) {
  size_t size = 0;
  while (size < name.size() && name[size] != '\0') ++size;
  return {name.data(), size};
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
        if (!generator->served && TakeFew(generator->own, *request, count, out))
          return absl::OkStatus();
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

int gammad_fortran_fill_few(gammad_generator* generator,
                            const char* distribution, int parameters,
                            const char* names, const double* values, int log,
                            int dtype, void* out, uint64_t count) {
  bool filled = false;
  Guard([&] {
    if (generator == nullptr || generator->served) return absl::OkStatus();
    gammad::NamedSample sample(
        gammad::FindRow(
            TextOf(*reinterpret_cast<const FortranName*>(distribution))),
        log != 0, static_cast<gammad::Dtype>(dtype));
    for (int k = 0; k < parameters; ++k)
      sample.Give(TextOf(reinterpret_cast<const FortranName*>(names)[k]),
                  values[k]);
    filled = sample.Take(generator->own, count, out);
    return absl::OkStatus();
  });
  return filled ? 1 : 0;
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
