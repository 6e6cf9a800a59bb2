"""Compares the fit's DRAM bytes for each kernel with Nsight Compute's: `dram_accuracy.py REPORT.json NCU.csv`.

    cuprofile run --gpu-metrics -o logs/ python3 transformer_training.py graph 130
    cuprofile report --json logs > REPORT.json
    ncu --profile-from-start off --cache-control none --clock-control none --print-kernel-base mangled \\
      --metrics dram__bytes_read.sum,dram__bytes_write.sum --csv --print-units base --log-file NCU.csv \\
      python3 transformer_training.py eager 1
"""

import collections
import csv
import json
import statistics
import sys

DIRECTIONS = ("read", "write")


def reference_bytes(path):
    launches = collections.defaultdict(list)
    with open(path) as file:
        for row in csv.DictReader(line for line in file if line.startswith('"')):
            launches[row["Kernel Name"], row["Metric Name"]].append(float(row["Metric Value"].replace(",", "")))
    return {key: statistics.mean(values) for key, values in launches.items()}


def main():
    with open(sys.argv[1]) as file:
        kernels = [activity for activity in json.load(file)["activities"] if activity["kind"] == "kernel"]
    reference = reference_bytes(sys.argv[2])
    all_time = sum(kernel["total_us"] for kernel in kernels)
    for directions in (DIRECTIONS, DIRECTIONS[:1], DIRECTIONS[1:]):
        close_time = fitted = covered = 0
        for kernel in kernels:
            figures = kernel["gpu_metrics"]
            keys = [(kernel["method"], f"dram__bytes_{way}.sum") for way in directions]
            if figures["absent"] or keys[0] not in reference:
                continue
            truth = sum(reference[key] for key in keys)
            off = abs(sum(figures[f"dram_{way}_bytes"] for way in directions) - truth)
            fitted += 1
            covered += off <= sum(figures[f"dram_{way}_bytes_error"] for way in directions)
            close_time += kernel["total_us"] if off <= 0.1 * truth else 0
        print(
            f"{' and '.join(directions)}: within 10 % for {100 * close_time / all_time:.0f} % of the time;",
            f"the error covers {covered} of {fitted} kernels with figures, of {len(kernels)} in all",
        )


if __name__ == "__main__":
    main()
