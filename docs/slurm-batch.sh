#!/bin/sh
# Runs a gpubench batch as a Slurm job array, one shard and one GPU to a task, and merges the shards
# in a job that waits for them all.
#
#     slurm-batch.sh SHARDS FOLDER [PATH...] [flags of gpubench run]
#
# FOLDER gets results.json, results.html, and each shard's results, journal and log. Submitting
# again measures only what is missing or has changed. Choose the partition, account and time limit
# with sbatch's own variables (SBATCH_PARTITION, SBATCH_ACCOUNT, SBATCH_TIMELIMIT), and the binary
# with GPUBENCH.
set -eu
gpubench=${GPUBENCH:-gpubench}

case ${1:-} in
--task)
    count=$2 folder=$3
    shift 3
    # With exec, the SIGTERM before the time limit reaches gpubench, which writes what it has.
    exec "$gpubench" run --shard "$SLURM_ARRAY_TASK_ID/$count" --resume \
        --out "$folder/shard-$SLURM_ARRAY_TASK_ID-of-$count.json" "$@"
    ;;
--merge)
    exec "$gpubench" report --out "$3/results.json" --out "$3/results.html" \
        -- "$3"/shard-*-of-"$2".json
    ;;
esac

if [ $# -lt 2 ] || ! [ "$1" -ge 1 ] 2>/dev/null; then
    echo "usage: $0 SHARDS FOLDER [PATH...] [flags of gpubench run]" >&2
    exit 2
fi
count=$1 folder=$2
shift 2
mkdir -p "$folder"
# The journals hold all of this. A task that fails to start must not leave its old file to be merged.
rm -f "$folder"/shard-*-of-"$count".json
logs=$(printf %s "$folder" | sed 's/%/%%/g')

array=$(sbatch --parsable --job-name=gpubench --array="0-$((count - 1))" --requeue \
    --gres="${SBATCH_GRES:-gpu:1}" --signal=B:TERM@30 --output="$logs/shard-%a-of-$count.log" \
    "$0" --task "$count" "$folder" "$@")
# "afterany", because a shard with one failed case exits with 1.
merge=$(env -u SBATCH_GRES sbatch --parsable --job-name=gpubench-merge \
    --dependency="afterany:${array%%;*}" --output="$logs/merge.log" "$0" --merge "$count" "$folder")
echo "Submitted the array ${array%%;*} and its merge ${merge%%;*}; see $folder/merge.log"
