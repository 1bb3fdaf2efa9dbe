#include "cli/run/scheduler.h"

#include <array>
#include <climits>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "cli/run/node_file.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gammad::launcher {
namespace {

using Words = std::vector<std::string>;

// Those of PALS, Hydra and Open MPI.
constexpr std::array kRankVariables = {"PALS_RANKID", "PMI_RANK",
                                       "OMPI_COMM_WORLD_RANK"};

// srun reads these as options. They describe the job's ranks, and would give an
// agent one rank's share of its node, or contradict the step's own options.
constexpr std::array kRankLayoutVariables = {
    "SLURM_CPUS_PER_GPU",    "SLURM_CPUS_PER_TASK",     "SLURM_DISTRIBUTION",
    "SLURM_GPUS_PER_TASK",   "SLURM_GPU_BIND",          "SLURM_HINT",
    "SLURM_MEM_BIND",        "SLURM_NTASKS_PER_CORE",   "SLURM_NTASKS_PER_GPU",
    "SLURM_NTASKS_PER_TRES", "SLURM_NTASKS_PER_SOCKET", "SLURM_TRES_BIND",
    "SLURM_TRES_PER_TASK",   "SRUN_CPUS_PER_TASK",      "SLURM_EXACT",
    "SLURM_EXCLUSIVE",       "SLURM_HOSTFILE"};

Words WordsOf(absl::string_view text) {
  return absl::StrSplit(text, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty());
}

absl::string_view ShortName(absl::string_view host) {
  return host.substr(0, host.find('.'));
}

void Append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

std::string RankOf(const Environment& environment) {
  for (const char* name : kRankVariables) {
    if (environment.contains(name)) return environment.at(name);
  }
  return "";
}

absl::StatusOr<std::vector<Node>> SlurmNodes(const Environment& environment) {
  const std::string list = ValueOf(environment, "SLURM_JOB_NODELIST");
  if (list.empty()) {
    return absl::InvalidArgumentError(
        "SLURM_JOB_NODELIST is not set; run this under sbatch or salloc");
  }
  GAMMAD_ASSIGN_OR_RETURN(const std::string names,
                          OutputOf({"scontrol", "show", "hostnames", list}));
  std::vector<Node> nodes;
  for (const absl::string_view line :
       absl::StrSplit(names, '\n', absl::SkipEmpty())) {
    // Anything with a space is one of its complaints.
    if (!absl::StrContains(line, ' '))
      nodes.push_back({std::string(line), std::string(line)});
  }
  if (!nodes.empty()) return nodes;
  return absl::UnavailableError(absl::StrCat(
      "scontrol finds no node in ", Quoted(list), ": ", Quoted(names)));
}

absl::StatusOr<std::vector<Node>> PbsNodes(const Environment& environment) {
  const std::string path = ValueOf(environment, "PBS_NODEFILE");
  if (path.empty()) {
    return absl::InvalidArgumentError(
        "PBS_NODEFILE is not set; run this under qsub");
  }
  GAMMAD_ASSIGN_OR_RETURN(const Words hosts, ReadNodeFile(path));
  std::vector<Node> nodes;
  for (const std::string& host : hosts)
    nodes.push_back({host, absl::StrCat(nodes.size())});
  return nodes;
}

Words Srun(size_t nodes, Environment& environment) {
  Words words = {"srun", "--job-name=gammad", absl::StrCat("--nodes=", nodes),
                 absl::StrCat("--ntasks=", nodes), "--ntasks-per-node=1",
                 "--overlap", "--whole", "--cpu-bind=none", "--mpi=none",
                 "--export=ALL", "--input=none",
                 // One node's end must not be the others'.
                 "--kill-on-bad-exit=0", "--wait=0", "--no-kill"};
  // Otherwise the step inherits the job's count for each task.
  if (environment.contains("SLURM_GPUS_PER_TASK") &&
      environment.contains("SLURM_GPUS_ON_NODE"))
    words.push_back("--gpus-per-node=" + environment["SLURM_GPUS_ON_NODE"]);
  for (const char* name : kRankLayoutVariables) environment.erase(name);
  return words;
}

// The standard fixes no option but -n.
absl::StatusOr<Words> Mpiexec(size_t nodes, const std::string& hosts,
                              const Environment& environment) {
  GAMMAD_ASSIGN_OR_RETURN(const std::string version,
                          OutputOf({"mpiexec", "--version"}));
  Words words = {"mpiexec", "-n", absl::StrCat(nodes)};
  if (absl::StrContains(version, "HYDRA")) {
    Append(words, {"-ppn", "1", "-f", hosts, "-bind-to", "none", "-genvall",
                   "-disable-auto-cleanup"});
  } else if (absl::StrContains(version, "Intel(R) MPI")) {
    Append(words, {"-ppn", "1", "-f", hosts, "-genvall", "-genv", "I_MPI_PIN",
                   "0", "-disable-auto-cleanup"});
  } else if (absl::StrContains(version, "Open MPI") ||
             absl::StrContains(version, "OpenRTE")) {
    Append(words, {"--map-by", "ppr:1:node", "--hostfile", hosts, "--bind-to",
                   "none"});
    // It passes on only the variables that it is given by name.
    for (const auto& [name, value] : environment) {
      for (const char* prefix : {"GAMMAD_", "ZE_", "CUDA_", "HIP_", "ROCR_",
                                 "HSA_", "ROCM_PATH", "LD_LIBRARY_PATH"})
        if (absl::StartsWith(name, prefix)) Append(words, {"-x", name});
    }
  } else {
    // Cray's PALS, whose options vary by release. The daemons use TCP, and need
    // none of a node's few Slingshot VNIs.
    Append(words, {"--ppn", "1", "--hostfile", hosts, "--cpu-bind", "none"});
    GAMMAD_ASSIGN_OR_RETURN(const std::string help,
                            OutputOf({"mpiexec", "--help"}));
    for (const char* option :
         {"--envall", "--no-abort-on-failure", "--no-transfer", "--no-vni"}) {
      if (absl::StrContains(help, option)) words.emplace_back(option);
    }
  }
  return words;
}

}  // namespace

absl::StatusOr<Allocation> Allocation::Find(const std::string& choice,
                                            const Environment& environment) {
  Allocation allocation = {choice, {{"localhost", ""}}};
  if (choice == "auto") {
    allocation.scheduler = environment.contains("SLURM_JOB_ID")   ? "slurm"
                           : environment.contains("PBS_NODEFILE") ? "pbs"
                                                                  : "none";
  }
  if (allocation.scheduler == "none") return allocation;
  for (const std::string& rank :
       {RankOf(environment), ValueOf(environment, "SLURM_PROCID")}) {
    if (rank.empty() || rank == "0") continue;
    return absl::InvalidArgumentError(
        "every rank would start a daemon on every node; put gammad-run first, "
        "as in: gammad-run -- srun ./simulation");
  }
  GAMMAD_ASSIGN_OR_RETURN(allocation.nodes, allocation.scheduler == "slurm"
                                                ? SlurmNodes(environment)
                                                : PbsNodes(environment));
  return allocation;
}

absl::StatusOr<Command> Allocation::Step(const Words& agent,
                                         const Words& extra_options,
                                         Environment environment,
                                         const Folder& folder) const {
  Words words;
  if (scheduler == "slurm") {
    words = Srun(nodes.size(), environment);
  } else if (scheduler == "pbs") {
    std::string hosts;
    for (const Node& node : nodes) absl::StrAppend(&hosts, node.name, "\n");
    GAMMAD_RETURN_IF_ERROR(folder.Write("hosts", hosts));
    for (const char* name : kRankVariables) environment.erase(name);
    GAMMAD_ASSIGN_OR_RETURN(
        words, Mpiexec(nodes.size(), folder.PathOf("hosts"), environment));
  }
  if (words.empty() && !extra_options.empty()) {
    return absl::InvalidArgumentError(
        "--step-option is for srun or mpiexec, and there is no scheduler here; "
        "leave it out");
  }
  Append(words, extra_options);
  Append(words, agent);
  return Command{std::move(words), std::move(environment)};
}

std::string IdentityOfAgent(const std::string& scheduler,
                            const Environment& environment) {
  if (scheduler == "slurm") return ValueOf(environment, "SLURMD_NODENAME");
  return scheduler == "pbs" ? RankOf(environment) : "";
}

bool TerminateRanksOf(pid_t srun, const Environment& environment) {
  const std::string job = ValueOf(environment, "SLURM_JOB_ID");
  if (job.empty()) return false;
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size());
  std::string step;
  for (const std::string& word :
       WordsOf(OutputOf({"scontrol", "show", "step", job}).value_or(""))) {
    absl::string_view rest = word;
    if (absl::ConsumePrefix(&rest, "StepId=")) step = std::string(rest);
    if (!absl::ConsumePrefix(&rest, "SrunHost:Pid=") ||
        !absl::ConsumeSuffix(&rest, absl::StrCat(":", srun)) ||
        ShortName(rest) != ShortName(name.data()))
      continue;
    // It does nothing to a job that is being cancelled, whose ranks have had
    // their SIGTERM already.
    const absl::StatusOr<std::string> complaint =
        OutputOf({"scancel", "--quiet", "--signal=TERM", step});
    if (complaint.ok() && !complaint->empty())
      Say(absl::StripTrailingAsciiWhitespace(*complaint));
    return complaint.ok();
  }
  return false;
}

}  // namespace gammad::launcher
