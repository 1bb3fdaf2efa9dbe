// mpiexec -n RANKS variance_gamma CHECKPOINT [ROUNDS]
// Prices a European call under the variance-gamma model, with ROUNDS more
// rounds than the file CHECKPOINT has. Given its gamma clock, a path's price is
// Black and Scholes's.
//
// Path i uses sample i, whichever rank takes it, and prices are summed as
// integers. So the result is the same for any number of ranks, before or after
// a restart.

#include <mpi.h>

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <gammad/gammad.hpp>
#include <iostream>
#include <string>
#include <vector>

namespace {

constexpr double kSpot = 100, kStrike = 90, kInterest = 0.1, kYears = 1;
constexpr double kSigma = 0.12, kTheta = -0.14, kNu = 0.2;
constexpr uint64_t kPathsPerRound = 1'000'000;
constexpr double kUnit = 1e-7;

double PriceGiven(double clock) {
  const double drift =
      kInterest + std::log(1 - kTheta * kNu - kSigma * kSigma * kNu / 2) / kNu;
  const double spread = kSigma * std::sqrt(clock);
  const double forward =
      kSpot * std::exp(drift * kYears + kTheta * clock + spread * spread / 2);
  const double d = std::log(forward / kStrike) / spread + spread / 2;
  const auto normal = [](double x) { return std::erfc(-x / std::sqrt(2)) / 2; };
  return std::exp(-kInterest * kYears) *
         (forward * normal(d) - kStrike * normal(d - spread));
}

void Run(const std::string& checkpoint, int rounds, uint64_t rank,
         uint64_t ranks) {
  gammad::Position position = {.seed = 2024};
  int64_t sum = 0;
  if (std::ifstream file(checkpoint); file) {
    std::string line;
    std::getline(file >> sum, line);
    position = gammad::Position::Parse(line).value();
  }

  const gammad::Client client = gammad::Client::Connect().value();
  const uint64_t first = kPathsPerRound * rank / ranks;
  std::vector<double> clocks(kPathsPerRound * (rank + 1) / ranks - first);
  for (int round = 0; round < rounds; ++round) {
    client
        .Fill({.shape = kYears / kNu,
               .scale = kNu,
               .seed = position.seed,
               .offset = position.offset + first},
              std::span(clocks))
        .value();
    int64_t part = 0;
    for (const double clock : clocks)
      part += std::llround(PriceGiven(clock) / kUnit);
    MPI_Allreduce(MPI_IN_PLACE, &part, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    sum += part;
    position.offset += kPathsPerRound;
    if (rank != 0) continue;
    std::ofstream(checkpoint + ".new")
        << sum << " " << position.ToString() << "\n";
    std::filesystem::rename(checkpoint + ".new", checkpoint);
  }
  if (rank == 0)
    std::printf("%.12f\n", static_cast<double>(sum) * kUnit /
                               static_cast<double>(position.offset));
}

}  // namespace

int main(int argc, char** argv) {
  int rank = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  try {
    Run(argc > 1 ? argv[1] : "checkpoint", argc > 2 ? std::stoi(argv[2]) : 10,
        rank, ranks);
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
