// A column is {title, value, format}. One without `format` holds text.
const column = (title, value, format) => ({ title, value, format });
const mostTableRows = 1000;

function cellOf(spec, row) {
  const value = spec.value(row);
  if (spec.format) return element("td", "", value == null ? "" : spec.format(value, row));
  const cell = element("td", spec.title === "Name" ? "text name" : "text", shortNameOf(value ?? ""));
  cell.title = value ?? "";
  if (spec.title === "Name" && row.kind) {
    cell.prepend(element("span", "swatch"));
    cell.firstChild.style.background = colourOf(value);
  }
  return cell;
}

/** Rows without a value come last, in either direction. */
function sortedBy(rows, spec, descending) {
  return [...rows].sort((first, second) => {
    const [a, b] = [spec.value(first), spec.value(second)];
    if (a == null || b == null) return (a == null) - (b == null);
    return (spec.format ? a - b : a.localeCompare(b, "en", { numeric: true })) * (descending ? -1 : 1);
  });
}

function showTable(id, rows, allColumns) {
  if (rows.length === 0) return;
  const columns = allColumns.filter((spec) => rows.some((row) => spec.value(row) != null));
  const body = element("tbody");
  const fill = (sorted) =>
    body.replaceChildren(
      ...sorted
        .slice(0, mostTableRows)
        .map((row) => element("tr", "", ...columns.map((spec) => cellOf(spec, row)))),
    );
  const headings = columns.map((spec) => {
    const heading = element("th", spec.format ? "" : "text", element("button", "", spec.title));
    heading.addEventListener("click", () => {
      const before = heading.getAttribute("aria-sort");
      const descending = before ? before === "ascending" : Boolean(spec.format);
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
      fill(sortedBy(rows, spec, descending));
    });
    return heading;
  });
  fill(rows);
  const table = element("table", "", element("thead", "", element("tr", "", ...headings)), body);
  reveal(id).append(element("div", "scroller", table));
  if (rows.length > mostTableRows)
    reveal(id).append(
      element("p", "quiet", `The first ${mostTableRows} of ${rows.length}, in the order chosen.`),
    );
}

function showTables() {
  const name = column("Name", (row) => row.name);
  const times = [
    column(
      "Total",
      (row) => row.total_us,
      (us, row) => (row.timed_calls < row.calls ? "~" : "") + formatUs(us),
    ),
    column("Calls", (row) => row.calls, formatCount),
    column("Mean", (row) => row.mean_us, formatUs),
    column("Min", (row) => row.min_us, formatUs),
    column("Max", (row) => row.max_us, formatUs),
  ];
  const ofActivities = [
    name,
    column("Share", (row) => row.percent, formatPercent),
    ...times,
    column(
      "Bandwidth",
      (row) => row.bytes_per_second,
      (rate) => scaled(rate, ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"], 3),
    ),
    column(
      "Imbalance",
      (row) => row.imbalance_percent,
      (percent) => `+${formatPercent(percent)}`,
    ),
    column("Slowest", (row) => row.slowest?.label),
    ...data.metrics.map((metric) =>
      column(metric.title, (row) => row.metrics[metric.key], metric.percent ? formatPercent : formatCount),
    ),
    ...data.counters.map((counter) =>
      column(
        counter,
        (row) => (Object.hasOwn(row.counters, counter) ? row.counters[counter] : null),
        formatCount,
      ),
    ),
  ];
  showTable(
    "activities",
    report.activities.filter((row) => row.times !== "slowed"),
    ofActivities,
  );
  showTable(
    "slowed",
    report.activities.filter((row) => row.times === "slowed"),
    ofActivities,
  );
  showTable("gpus", report.gpus, [
    column("GPU", (gpu) => `${gpu.index ?? ""} ${gpu.name}`),
    column("Host", (gpu) => gpu.host),
    column("Ranks", (gpu) => gpu.ranks.filter((rank) => rank !== null).join(", ") || null),
    column("Busy", (gpu) => gpu.busy_percent, formatPercent),
    column("Counting", (gpu) => (gpu.slowed_us ? (100 * gpu.slowed_us) / gpu.span_us : null), formatPercent),
    column("Span", (gpu) => gpu.span_us, formatUs),
    column("Rows", (gpu) => gpu.rows, formatCount),
  ]);
  showTable("ranges", report.ranges, [
    name,
    column("GPU time", (range) => range.gpu_us, formatUs),
    column("Launches", (range) => range.rows, formatCount),
    column("Slowed time", (range) => range.slowed_gpu_us || null, formatUs),
    column("Counted", (range) => range.slowed_rows || null, formatCount),
    column("Ranges", (range) => range.calls, formatCount),
    column("Host time", (range) => range.total_us, formatUs),
  ]);
  showTable("api-calls", report.api_calls, [name, ...times]);
}

showTables();
