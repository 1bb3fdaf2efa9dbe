#!/usr/bin/env bash
# sbatch [SBATCH OPTIONS] deploy/slurm/job.sbatch PROGRAM [ARGUMENTS]
#
# Runs PROGRAM's ranks with a gammad on every node. gammad-run must be on the PATH.
# Add your site's --account, --partition and --gpus-per-node.
#SBATCH --job-name=simulation
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --time=01:00:00
set -euo pipefail

# With exec, a signal for this script goes to the launcher, which passes it on and
# waits. The shell would die of it, and Slurm would then end every step.
exec gammad-run -- srun "${@:?name the program, as in: sbatch job.sbatch ./simulation}"
