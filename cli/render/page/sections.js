// Shows any section as a table or a list. A column is {heading, unit, values, marks}, with a value and a mark
// for each row, and a row is its index in those.
const mostTableRows = 1000;

const numberFormats = {
  count: formatCount,
  time: formatUs,
  bytes: (bytes) => scaled(bytes, ["B", "kB", "MB", "GB", "TB", "PB"], 4),
  bandwidth: (rate) => scaled(rate, ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"], 3),
  percent: formatPercent,
};

const isNumeric = (column) => column.unit in numberFormats;
const isName = (column) => column.unit === "name";

function textOf(column, row) {
  const value = column.values[row] ?? "";
  return typeof value === "number" ? column.marks[row] + (numberFormats[column.unit] ?? String)(value) : value;
}

function cellOf(section, column, row) {
  const text = textOf(column, row);
  if (isNumeric(column)) return element("td", "", text);
  const cell = element("td", isName(column) ? "text name" : "text", shortNameOf(text));
  cell.title = text;
  if (isName(column) && section.lists_activities) {
    cell.prepend(element("span", "swatch"));
    cell.firstChild.style.background = colourOf(text);
  }
  return cell;
}

/** Rows without a value come last in either direction, and so do those with a word in place of a number. */
function sortedBy(rows, column, descending) {
  const numeric = isNumeric(column);
  const keyOf = (row) => (numeric ? column.values[row] : textOf(column, row));
  const lacks = (key) => (numeric ? typeof key !== "number" : key === "");
  return [...rows].sort((first, second) => {
    const [a, b] = [keyOf(first), keyOf(second)];
    if (lacks(a) || lacks(b)) return lacks(a) - lacks(b);
    return (numeric ? a - b : a.localeCompare(b, "en", { numeric: true })) * (descending ? -1 : 1);
  });
}

function tableOf(section, rows) {
  const filled = section.columns.filter((column) => column.values.some((value) => (value ?? "") !== ""));
  const columns = [...filled.filter(isName), ...filled.filter((column) => !isName(column))];
  const body = element("tbody");
  const fill = (sorted) =>
    body.replaceChildren(
      ...sorted
        .slice(0, mostTableRows)
        .map((row) => element("tr", "", ...columns.map((column) => cellOf(section, column, row)))),
    );
  const headings = columns.map((column) => {
    const heading = element("th", isNumeric(column) ? "" : "text", element("button", "", column.heading));
    heading.addEventListener("click", () => {
      const before = heading.getAttribute("aria-sort");
      const descending = before ? before === "ascending" : isNumeric(column);
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
      fill(sortedBy(rows, column, descending));
    });
    return heading;
  });
  fill(rows);
  const table = element("table", "", element("thead", "", element("tr", "", ...headings)), body);
  const parts = [element("div", "scroller", table)];
  if (rows.length > mostTableRows)
    parts.push(element("p", "quiet", `The first ${mostTableRows} of ${rows.length}, in the order chosen.`));
  return parts;
}

function listOf(section, rows) {
  const [headline, ...labelled] = section.columns.filter((column) => !isName(column));
  const list = element("ol", "cards");
  for (const row of rows) {
    const name = element("p", "name", textOf(section.columns.find(isName), row));
    name.title = name.textContent;
    const lines = labelled
      .filter((column) => textOf(column, row))
      .map((column) => element("p", "", element("span", "label", `${column.heading}: `), textOf(column, row)));
    list.append(element("li", "", element("b", "", `${row + 1}. ${textOf(headline, row)}`), name, ...lines));
  }
  return [list];
}

function showSection(section) {
  const rows = [...Array(section.rows).keys()];
  const node = element("section", "", element("h2", "", section.title));
  node.id = section.anchor;
  if (rows.length > 0) node.append(...(section.is_list ? listOf : tableOf)(section, rows));
  for (const note of section.notes) node.append(element("p", "quiet", `${note.mark} ${note.text}`));
  const place = section.is_list ? "lists" : section.lists_activities ? "activity-tables" : "other-tables";
  document.getElementById(place).append(node);
}

data.sections.forEach(showSection);
