#!/bin/bash
# Profiles a program under Slurm, and ends the job's output with the report:
#
#   sbatch profile.sbatch ./app ARGUMENT...
#
#SBATCH --job-name=profile
#SBATCH --ntasks=4
#SBATCH --gpus-per-task=1
#SBATCH --time=10

command -v cuprofile >/dev/null || module load cuprofile

# A folder for each job, with a log for each rank. Counting gets 2 % of the run's time; all other launches keep
# their true times.
logs=profile.$SLURM_JOB_ID
srun cuprofile run --csv --output "$logs/app.csv" --config coalescing --budget 2 -- "$@"
status=$?

cuprofile report "$logs"
exit $status
