/** The headlines of all sections: the same as the text report's first screen. */
function showFirstScreen() {
  const screen = document.getElementById("first-screen");
  for (const { label, text, share } of data.headlines) {
    if (/^\d+\.$/.test(label)) continue; // The findings follow in full.
    if (!label) {
      screen.append(element("p", "verdict", text));
    } else if (share === null) {
      screen.append(element("b", "", label), element("span", "fact", text));
    } else {
      const bar = element("span", "bar");
      bar.style.width = `${100 * Math.min(1, share)}%`;
      const figures = element("span", "figure", `${text} · ${formatPercent(100 * share)}`);
      screen.append(element("b", "", label), figures, element("span", "", bar));
    }
  }
}

showFirstScreen();
