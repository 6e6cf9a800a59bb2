// Names come from logs, and can hold anything. They reach the page only as text nodes and canvas text.
// cli/render/page.cpp makes `sections`, and cli/report/html_report.cpp the rest.
const data = {
  header: null,
  sections: [],
  headlines: [],
  rank_totals: [], // The slowest first.
  step_gaps: [], // Each step's start, after that of the one before.
  activities: [], // For colours, short names and the heat map.
  lanes: [], // The timeline, and the names of its bars.
  names: [],
  ...JSON.parse(document.getElementById("data").textContent),
};

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function button(text, action) {
  const node = element("button", "", text);
  node.addEventListener("click", action);
  return node;
}

let searched = "";
const onSearch = [];
const isFound = (name) => name.toLowerCase().includes(searched);

/** Draws now, and whenever the canvas's width or the theme changes. In a hidden frame it has no width. */
function keepDrawn(canvas, draw) {
  let width = canvas.clientWidth;
  new ResizeObserver(() => {
    if (width !== canvas.clientWidth) requestAnimationFrame(draw);
    width = canvas.clientWidth;
  }).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  draw();
}

function reveal(id) {
  const section = document.getElementById(id);
  section.hidden = false;
  return section;
}

/** `value` in the largest unit that leaves it at 1 or more; each unit is 1000 times the one before. */
function scaled(value, units, digits) {
  let unit = 0;
  for (; unit + 1 < units.length && Math.abs(value) >= 1000; ++unit) value /= 1000;
  return `${Number(value.toPrecision(digits))} ${units[unit]}`;
}

const formatNs = (ns, digits = 4) => scaled(Math.round(ns), ["ns", "µs", "ms", "s"], digits);
const formatUs = (us) => formatNs(us * 1000);
const formatCount = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 }).format;
const formatPercent = (percent) => `${percent.toFixed(1)}%`;
const countOf = (count, thing) => `${formatCount(count)} ${thing}${count === 1 ? "" : "s"}`;

const palette = [
  "#3b74c4",
  "#d9772b",
  "#3d9a5f",
  "#c8475a",
  "#8464c0",
  "#1f9aa5",
  "#a8862a",
  "#c45ea5",
  "#6f8f2f",
  "#8a6a58",
];
const colours = new Map();

function colourOf(name) {
  if (!colours.has(name)) colours.set(name, palette[colours.size % palette.length]);
  return colours.get(name);
}

const shortNames = new Map(data.activities.map((activity) => [activity.name, activity.short_name]));
const shortNameOf = (name) => shortNames.get(name) ?? name;

const themeColour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** Clears the canvas, and gives it `height` CSS pixels at the screen's resolution. */
function startDrawing(canvas, height) {
  canvas.style.height = `${height}px`;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = '11px ui-monospace, "DejaVu Sans Mono", monospace';
  pen.textBaseline = "middle";
  return pen;
}

function drawText(pen, text, x, y, room) {
  const fits = Math.floor(room / pen.measureText("m").width);
  if (fits >= Math.min(4, text.length))
    pen.fillText(text.length > fits ? `${text.slice(0, fits - 1)}…` : text, x, y);
}

/**
 * Shows the lines that `describe(x, y)` gives for the point under the pointer, if it gives any. Returns a function
 * to call when the picture has moved.
 */
function addTip(canvas, describe) {
  const tip = document.getElementById("tip");
  let event = null;
  canvas.addEventListener("pointerleave", () => {
    event = null;
    tip.hidden = true;
  });
  canvas.addEventListener("pointermove", ({ offsetX, offsetY, clientX, clientY }) => {
    event = { offsetX, offsetY, clientX, clientY };
    refresh();
  });
  function refresh() {
    if (!event) return;
    const lines = describe(event.offsetX, event.offsetY);
    tip.hidden = !lines;
    if (!lines) return;
    tip.textContent = lines.map((line) => (line.length > 400 ? `${line.slice(0, 400)}…` : line)).join("\n");
    tip.style.left = "0";
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 4)}px`;
  }
  return refresh;
}

function showHeader(header) {
  if (header.command.length > 0) {
    document.getElementById("title").textContent = header.command.join(" ");
    document.title = `${header.command[0]}: cuprofile report`;
  }
  const gpus = [...new Set(header.gpus)].join(", ");
  const extent = `${countOf(header.rows, "row")} in ${countOf(header.logs, "log")}`;
  document.getElementById("subtitle").textContent = [extent, gpus, header.options].filter(Boolean).join(" · ");
  for (const warning of header.warnings)
    document.getElementById("warnings").append(element("li", "", warning));
}

data.activities.forEach((activity) => colourOf(activity.name));
if (data.header) showHeader(data.header);
