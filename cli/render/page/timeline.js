/** Unpacks a lane's bars; html_report.cpp describes them. `reach` is the latest end up to each bar. */
function unpackLane(lane) {
  const bars = [];
  let start = 0;
  let reach = -Infinity;
  for (let at = 0; at < lane.bars.length; at += 5) {
    const length = lane.bars[at + 1];
    const count = lane.bars[at + 3];
    start += lane.bars[at];
    reach = Math.max(reach, start + length);
    const busy = count > 1 ? lane.bars[at + 4] : length;
    bars.push({ start, end: start + length, reach, name: data.names[lane.bars[at + 2]], count, busy });
  }
  return { ...lane, bars };
}

/** The index of the first bar that reaches `time`. */
function firstReaching(bars, time) {
  let [low, high] = [0, bars.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (bars[middle].reach < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** One canvas of the visible size stays in place while the lanes scroll, so their number costs nothing. */
class Timeline {
  static laneHeight = 20;
  static axisHeight = 22;
  static mostHeight = 460;
  static rankWidth = 170;
  static labelWidth = 330;

  constructor(lanes) {
    this.lanes = lanes;
    this.whole = {
      from: lanes.reduce((time, lane) => Math.min(time, lane.bars[0].start), Infinity),
      to: lanes.reduce((time, lane) => Math.max(time, lane.bars.at(-1).reach), -Infinity) + 1,
    };
    const section = reveal("timeline");
    this.scroller = section.querySelector(".scroller");
    this.canvas = section.querySelector("canvas");
    const full = Timeline.axisHeight + lanes.length * Timeline.laneHeight;
    this.height = Math.min(full, Timeline.mostHeight);
    this.canvas.nextElementSibling.style.height = `${full - this.height}px`;
    if (lanes.some((lane) => lane.bars.some((bar) => bar.count > 1))) {
      section.querySelector("p").textContent =
        "Short launches are drawn joined, in the colour of the longest, and paler where the stream was idle " +
        "in between. To see each one, make the page again with --from and --until, or with --rank.";
    }
    this.listen();
    this.show(this.whole.from, Infinity);
  }

  get nsPerPixel() {
    return this.span / (this.canvas.clientWidth - Timeline.labelWidth);
  }

  timeAt(x) {
    return this.from + (x - Timeline.labelWidth) * this.nsPerPixel;
  }

  show(from, span) {
    this.span = Math.min(span, this.whole.to - this.whole.from);
    this.from = Math.max(this.whole.from, Math.min(from, this.whole.to - this.span));
    this.draw();
  }

  zoom(factor, around = this.from + this.span / 2) {
    const shortestSpan = 100;
    const span = Math.max(shortestSpan, this.span * factor);
    this.show(around - ((around - this.from) * span) / this.span, span);
  }

  listen() {
    const move = (ns) => this.show(this.from + ns, this.span);
    const keys = {
      "+": () => this.zoom(0.5),
      "=": () => this.zoom(0.5),
      "-": () => this.zoom(2),
      0: () => this.show(this.whole.from, Infinity),
      ArrowLeft: () => move(-this.span / 5),
      ArrowRight: () => move(this.span / 5),
    };
    for (const [id, key] of [
      ["zoom-in", "+"],
      ["zoom-out", "-"],
      ["zoom-all", "0"],
    ]) {
      document.getElementById(id).addEventListener("click", keys[key]);
    }
    this.canvas.addEventListener("keydown", (event) => event.ctrlKey || event.metaKey || keys[event.key]?.());
    const onWheel = (event) => {
      if (event.offsetX < Timeline.labelWidth) return; // Over the labels, the wheel scrolls.
      event.preventDefault();
      const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 40;
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) move(event.deltaX * pixels * this.nsPerPixel);
      else this.zoom(Math.exp((event.deltaY * pixels) / 300), this.timeAt(event.offsetX));
    };
    this.canvas.addEventListener("wheel", onWheel, { passive: false });
    let draggedFrom = 0;
    this.canvas.addEventListener("pointerdown", (event) => this.canvas.setPointerCapture(event.pointerId));
    this.canvas.addEventListener("pointerdown", (event) => (draggedFrom = event.clientX));
    this.canvas.addEventListener("pointermove", (event) => {
      if (event.buttons === 1) move((draggedFrom - event.clientX) * this.nsPerPixel);
      draggedFrom = event.clientX;
    });
    this.scroller.addEventListener("scroll", () => this.draw());
    addEventListener("resize", () => this.draw());
    addTip(this.canvas, (x, y) => this.describe(x, y));
  }

  draw() {
    const { laneHeight, axisHeight, rankWidth, labelWidth } = Timeline;
    const pen = startDrawing(this.canvas, this.height);
    const [ink, quiet, rule] = ["ink", "quiet", "rule"].map(themeColour);
    const first = Math.floor(this.scroller.scrollTop / laneHeight);
    for (let index = first; index < this.lanes.length; ++index) {
      const y = axisHeight + index * laneHeight - this.scroller.scrollTop;
      if (y > this.height) break;
      const lane = this.lanes[index];
      if (index === first || lane.rank !== this.lanes[index - 1].rank) {
        pen.fillStyle = rule;
        pen.fillRect(0, y, this.canvas.clientWidth, 1);
        pen.fillStyle = ink;
        drawText(pen, lane.rank, 8, y + laneHeight / 2, rankWidth - 14);
      }
      pen.fillStyle = quiet;
      drawText(pen, lane.label, rankWidth, y + laneHeight / 2, labelWidth - rankWidth - 6);
      this.drawBars(pen, lane, y);
    }
    this.drawAxis(pen);
  }

  drawBars(pen, lane, y) {
    const { laneHeight, labelWidth } = Timeline;
    const scale = 1 / this.nsPerPixel;
    const to = this.from + this.span;
    let painted = 0;
    for (let index = firstReaching(lane.bars, this.from); index < lane.bars.length; ++index) {
      const bar = lane.bars[index];
      if (bar.start > to) break;
      const left = labelWidth + (Math.max(bar.start, this.from) - this.from) * scale;
      const width = labelWidth + (Math.min(bar.end, to) - this.from) * scale - left;
      if (width < 0 || (width < 1 && left + width < painted)) continue;
      painted = Math.max(painted, left + Math.max(width, 1));
      pen.globalAlpha = bar.count > 1 ? Math.max(0.35, Math.min(1, bar.busy / (bar.end - bar.start))) : 1;
      pen.fillStyle = lane.ranges ? "#6b778a" : colourOf(bar.name);
      pen.fillRect(left, y + 3, width > 4 ? width - 0.5 : Math.max(width, 1), laneHeight - 5);
      if (width < 30) continue;
      pen.fillStyle = "#fff";
      drawText(
        pen,
        bar.count > 1 ? `${bar.count} joined` : shortNameOf(bar.name),
        left + 3,
        y + laneHeight / 2 + 1,
        width - 6,
      );
    }
    pen.globalAlpha = 1;
  }

  drawAxis(pen) {
    const { axisHeight, labelWidth } = Timeline;
    pen.fillStyle = themeColour("band");
    pen.fillRect(0, 0, this.canvas.clientWidth, axisHeight);
    const least = Math.max(1, 110 * this.nsPerPixel);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least);
    pen.fillStyle = themeColour("quiet");
    pen.fillText(`${formatNs(this.span)} shown`, 8, axisHeight / 2);
    const firstTick = Math.ceil(this.from / step);
    for (let tick = 0; tick <= this.canvas.clientWidth / 100; ++tick) {
      const time = (firstTick + tick) * step;
      const x = labelWidth + (time - this.from) / this.nsPerPixel;
      pen.fillRect(x, 4, 1, axisHeight - 4);
      pen.fillText(formatNs(time, 13), x + 4, axisHeight / 2);
    }
  }

  describe(x, y) {
    const lane =
      this.lanes[Math.floor((y - Timeline.axisHeight + this.scroller.scrollTop) / Timeline.laneHeight)];
    if (!lane || y < Timeline.axisHeight) return null;
    const place = `${lane.rank}, ${lane.label}`;
    if (x < Timeline.labelWidth) return [place];
    const time = this.timeAt(x);
    const distance = (bar) => Math.max(0, bar.start - time, time - bar.end);
    const slack = 3 * this.nsPerPixel;
    let found = null;
    for (
      let index = firstReaching(lane.bars, time - slack);
      lane.bars[index]?.start <= time + slack;
      ++index
    ) {
      if (distance(lane.bars[index]) <= (found ? distance(found) : slack)) found = lane.bars[index];
    }
    if (!found) return null;
    return [
      found.count > 1 ? `${formatCount(found.count)} joined; the longest is ${found.name}` : found.name,
      `${formatNs(found.busy)}${lane.slowed ? ", slowed by counting," : ""} from ${formatNs(found.start, 13)}`,
      place,
    ];
  }
}

const timeline = data.lanes.length > 0 ? new Timeline(data.lanes.map(unpackLane)) : null;
