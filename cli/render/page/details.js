/** All that any section says of one kernel or copy. */
function showDetails(name) {
  const dialog = document.getElementById("details");
  const fullName = element("p", "name whole", name);
  const copy = button("Copy the name", () => {
    getSelection().selectAllChildren(fullName);
    navigator.clipboard?.writeText(name).catch(() => {}); // Where that is refused, it is selected at least.
  });
  const tools = element("p", "tools", copy);
  if (timeline?.has(name)) {
    tools.append(
      button("Its longest launch", () => {
        dialog.close();
        timeline.goToLongest(name);
      }),
    );
  }
  tools.append(button("Close", () => dialog.close()));

  const parts = [];
  for (const section of data.sections) {
    const names = section.columns.find(isName);
    const rows = rowsOf(section).filter((row) => names?.values[row] === name);
    if (rows.length === 0) continue;
    const content = section.is_list ? listOf(section, rows) : rows.length > 1 ? tableOf(section, rows) : factsOf(section, rows[0]);
    parts.push(element("h2", "", section.title), content);
  }
  dialog.replaceChildren(fullName, tools, ...parts);
  if (!dialog.open) dialog.showModal();
}

function factsOf(section, row) {
  const filled = section.columns.filter((column) => !isName(column) && textOf(column, row) !== "");
  return element("dl", "", ...filled.flatMap((column) => [element("dt", "", column.heading), element("dd", "", textOf(column, row))]));
}
