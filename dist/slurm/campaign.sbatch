#!/bin/sh
# One shard of a campaign. Each task of the array takes the shard of its number.
#
#   sbatch --array=0-15 --cpus-per-task=8 campaign.sbatch OUT [OPTION of phizz fuzz]...
#
# Slurm sends SIGTERM before its time limit or a preemption, and a requeued task resumes.
#SBATCH --job-name=phizz
#SBATCH --signal=B:TERM@30
#SBATCH --requeue
#SBATCH --open-mode=append
set -eu
out=$1
shift
exec "${PHIZZ:-phizz}" fuzz --out "$out" --jobs "${SLURM_CPUS_PER_TASK:-1}" \
    --shard "$SLURM_ARRAY_TASK_ID/${PHIZZ_SHARDS:-$SLURM_ARRAY_TASK_COUNT}" "$@"
