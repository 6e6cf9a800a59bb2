# What a user would write in place of `cuprofile report`, for the two layouts of report_bench.cpp: for each name
# its calls and times, and the sums of the occupancy and the counters. It checks nothing, and knows no ranks.
BEGIN { FS = "," }
FNR <= 6 { next }
{
  name = $1
  time = $2 + 0
  if (!calls[name]++) least[name] = most[name] = time
  else if (time < least[name]) least[name] = time
  else if (time > most[name]) most[name] = time
  total[name] += time
  occupancy[name] += $4
  if (NF > 6) { first[name] += $5; second[name] += $6; third[name] += $7; fourth[name] += $8 }
}
END {
  for (name in calls)
    printf "%s,%d,%.3f,%.3f,%.3f,%.0f,%.0f,%.0f,%.0f,%.0f\n", name, calls[name], total[name], least[name], most[name],
      occupancy[name], first[name], second[name], third[name], fourth[name]
}
