// Shows any section as a table or a list. A column is {heading, unit, values, marks}, with a value and a mark
// for each row, and a row is its index in those.
const mostTableRows = 1000;

const numberFormats = {
  count: formatCount,
  time: formatUs,
  moment: (us) => formatNs(us * 1000, 7),
  bytes: (bytes) => scaled(bytes, ["B", "kB", "MB", "GB", "TB", "PB"], 4),
  bandwidth: (rate) => scaled(rate, ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"], 3),
  percent: formatPercent,
};

const isNumeric = (column) => column.unit in numberFormats;
const isName = (column) => column.unit === "name";
const holdsNames = (column) => isName(column) || column.unit === "second_name";
const rowsOf = (section) => [...Array(section.rows).keys()];

function foundRows(section, rows) {
  const names = section.columns.filter(holdsNames);
  return rows.filter((row) => names.some((column) => isFound(textOf(column, row))));
}

function textOf(column, row) {
  const value = column.values[row] ?? "";
  return typeof value === "number" ? column.marks[row] + (numberFormats[column.unit] ?? String)(value) : value;
}

/** A kernel leads to its details, and a moment to its place on the timeline. */
function contentOf(column, row) {
  const text = textOf(column, row);
  if (column.unit === "moment" && text && data.lanes.length > 0)
    return button(text, () => timeline.goToMoment(1000 * column.values[row]));
  return holdsNames(column) && shortNames.has(text) ? button(shortNameOf(text), () => showDetails(text)) : text;
}

function cellOf(section, column, row) {
  const text = textOf(column, row);
  if (isNumeric(column)) return element("td", "", contentOf(column, row));
  const cell = element("td", isName(column) ? "text name" : holdsNames(column) ? "text code" : "text", contentOf(column, row));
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

/** With `searchable`, it shows only the rows that the search finds. */
function tableOf(section, rows, searchable = false) {
  const filled = section.columns.filter((column) => rows.some((row) => (column.values[row] ?? "") !== ""));
  const columns = [...filled.filter(holdsNames), ...filled.filter((column) => !holdsNames(column))];
  const body = element("tbody");
  const limit = element("div", "quiet");
  let sorted = rows;
  const fill = () => {
    const shown = searchable ? foundRows(section, sorted) : sorted;
    body.replaceChildren(
      ...shown
        .slice(0, mostTableRows)
        .map((row) => element("tr", "", ...columns.map((column) => cellOf(section, column, row)))),
    );
    limit.textContent =
      shown.length > mostTableRows ? `The first ${mostTableRows} of ${shown.length}, in the order chosen.` : "";
  };
  if (searchable) onSearch.push(fill);
  const headings = columns.map((column) => {
    const heading = element("th", isNumeric(column) ? "" : "text", element("button", "", column.heading));
    heading.addEventListener("click", () => {
      const before = heading.getAttribute("aria-sort");
      const descending = before ? before === "ascending" : isNumeric(column);
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
      sorted = sortedBy(rows, column, descending);
      fill();
    });
    return heading;
  });
  fill();
  const table = element("table", "", element("thead", "", element("tr", "", ...headings)), body);
  return element("div", "", element("div", "scroller", table), limit);
}

function listOf(section, rows) {
  const [headline, ...labelled] = section.columns.filter((column) => !isName(column));
  const list = element("ol", "cards");
  for (const row of rows) {
    const name = element("p", "name", contentOf(section.columns.find(isName), row));
    const lines = labelled
      .filter((column) => textOf(column, row))
      .map((column) => element("p", "", element("span", "label", `${column.heading}: `), contentOf(column, row)));
    list.append(element("li", "", element("b", "", `${row + 1}. ${textOf(headline, row)}`), name, ...lines));
  }
  return list;
}

function showSection(section) {
  const rows = rowsOf(section);
  const node = element("section", "", element("h2", "", section.title));
  node.id = section.anchor;
  if (rows.length > 0) node.append(section.is_list ? listOf(section, rows) : tableOf(section, rows, true));
  for (const note of section.notes) node.append(element("p", "quiet", `${note.mark} ${note.text}`));
  const place = section.is_list ? "lists" : section.lists_activities ? "activity-tables" : "other-tables";
  document.getElementById(place).append(node);
}

data.sections.forEach(showSection);
