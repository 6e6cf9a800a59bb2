/** Unpacks a lane's bars; html_report.cpp describes them. `reach` is the latest end up to each bar. */
function unpackLane(lane) {
  const bars = [];
  let start = 0;
  let reach = -Infinity;
  for (let at = 0; at < lane.bars.length; at += 6) {
    const length = lane.bars[at + 1];
    const count = lane.bars[at + 3];
    start += lane.bars[at];
    reach = Math.max(reach, start + length);
    const busy = count > 1 ? lane.bars[at + 4] : length;
    const longest = count > 1 ? lane.bars[at + 5] : length;
    bars.push({ start, end: start + length, reach, name: data.names[lane.bars[at + 2]], count, busy, longest });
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

/** Of more ranks than fit, the slowest, the median and the fastest come first. */
function inOrderOfInterest(lanes) {
  const totals = data.rank_totals;
  if (totals.length <= 16) return lanes;
  const first = [totals[0], totals[totals.length >> 1], totals.at(-1)].map((total) => total.title);
  const placeOf = (lane) => (first.includes(lane.rank) ? first.indexOf(lane.rank) : first.length);
  const words = ["slowest", "median", "fastest"];
  return [...lanes].sort((a, b) => placeOf(a) - placeOf(b)).map((lane) => ({ ...lane, standing: words[placeOf(lane)] }));
}

/** One canvas of the visible size stays in place while the lanes scroll, so their number costs nothing. */
class Timeline {
  static laneHeight = 20;
  static axisHeight = 22;
  static mostHeight = 460;
  static labelWidth = 330; // Less on a narrow screen.

  constructor(lanes) {
    this.lanes = lanes;
    let start = 0;
    this.steps = data.step_gaps.map((gap) => (start += gap));
    this.chosen = null; // The lane and the bar that the keyboard is at.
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
        "Short launches are joined, in the colour of the longest. To see each one, make the page again with " +
        "--from and --until, or with --rank.";
    }
    [this.from, this.span] = [this.whole.from, this.whole.to - this.whole.from];
    this.listen();
    keepDrawn(this.canvas, () => this.draw());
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

  has(name) {
    return this.lanes.some((lane) => !lane.ranges && lane.bars.some((bar) => bar.name === name));
  }

  goToLongest(name) {
    let best = null;
    this.lanes.forEach(({ bars, ranges }, lane) =>
      bars.forEach((bar, index) => {
        if (!ranges && bar.name === name && !(best?.bar.longest >= bar.longest)) best = { lane, index, bar };
      }),
    );
    const length = Math.max(100, best.bar.end - best.bar.start);
    this.show(best.bar.start - 2 * length, 5 * length);
    this.choose(best.lane, best.index);
    this.canvas.focus();
  }

  /** Shows the gap that begins then, with as much before and after it. */
  goToMoment(time) {
    const nextStarts = this.lanes
      .filter((lane) => !lane.ranges)
      .map(({ bars }) => bars[firstReaching(bars, time + 2)]?.start)
      .filter((start) => start > time);
    const length = nextStarts.length > 0 ? Math.max(1000, nextStarts.reduce((a, b) => Math.min(a, b)) - time) : 1e6;
    this.show(time - length, 3 * length);
    this.canvas.focus();
  }

  /** Marks a bar, brings it into view and says what it is. Without `index`, it is the first in view. */
  choose(lane, index) {
    if (!this.lanes[lane]) return;
    const { bars } = this.lanes[lane];
    index = Math.max(0, Math.min(index ?? firstReaching(bars, this.from), bars.length - 1));
    const bar = bars[index];
    this.chosen = { lane, index, bar };
    document.getElementById("chosen").textContent = this.describeBar(this.lanes[lane], bar).join(" · ");
    const top = lane * Timeline.laneHeight;
    const lowest = top + Timeline.laneHeight + Timeline.axisHeight - this.height;
    this.scroller.scrollTop = Math.max(lowest, Math.min(top, this.scroller.scrollTop));
    const isInView = bar.end >= this.from && bar.start <= this.from + this.span;
    this.show(isInView ? this.from : bar.start - this.span / 2, this.span);
  }

  listen() {
    const step = (by) => this.choose(this.chosen?.lane ?? 0, this.chosen ? this.chosen.index + by : undefined);
    const move = (ns) => this.show(this.from + ns, this.span);
    const keys = {
      "+": () => this.zoom(0.5),
      "=": () => this.zoom(0.5),
      "-": () => this.zoom(2),
      0: () => this.show(this.whole.from, Infinity),
      ArrowLeft: () => move(-this.span / 5),
      ArrowRight: () => move(this.span / 5),
      ArrowUp: () => this.choose((this.chosen?.lane ?? 1) - 1),
      ArrowDown: () => this.choose((this.chosen?.lane ?? -1) + 1),
      n: () => step(1),
      p: () => step(-1),
      Enter: () => shortNames.has(this.chosen?.bar.name) && showDetails(this.chosen.bar.name),
    };
    for (const [id, key] of [
      ["zoom-in", "+"],
      ["zoom-out", "-"],
      ["zoom-all", "0"],
    ]) {
      document.getElementById(id).addEventListener("click", keys[key]);
    }
    this.canvas.addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
      event.preventDefault();
      keys[event.key]();
    });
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
    onSearch.push(() => this.draw());
    this.refreshTip = addTip(this.canvas, (x, y) => this.describe(x, y));
  }

  draw() {
    if (this.canvas.clientWidth === 0) return;
    Timeline.labelWidth = Math.min(330, Math.floor(0.4 * this.canvas.clientWidth));
    const { laneHeight, axisHeight, labelWidth } = Timeline;
    const rankWidth = labelWidth / 2 + 5;
    const pen = startDrawing(this.canvas, this.height);
    const [ink, quiet, rule] = ["ink", "quiet", "rule"].map(themeColour);
    this.drawSteps(pen, rule);
    const first = Math.floor(this.scroller.scrollTop / laneHeight);
    for (let index = first; index < this.lanes.length; ++index) {
      const y = axisHeight + index * laneHeight - this.scroller.scrollTop;
      if (y > this.height) break;
      const lane = this.lanes[index];
      if (index === first || lane.rank !== this.lanes[index - 1].rank) {
        pen.fillStyle = rule;
        pen.fillRect(0, y, this.canvas.clientWidth, 1);
        pen.fillStyle = ink;
        drawText(pen, lane.standing ? `${lane.standing}: ${lane.rank}` : lane.rank, 8, y + laneHeight / 2, rankWidth - 14);
      }
      pen.fillStyle = quiet;
      drawText(pen, lane.label, rankWidth, y + laneHeight / 2, labelWidth - rankWidth - 6);
      this.drawBars(pen, lane, y);
      if (index === this.chosen?.lane) this.drawChoice(pen, y, ink);
    }
    this.drawAxis(pen);
    this.canvas.dispatchEvent(new Event("drawn"));
    this.refreshTip();
  }

  xOf(time) {
    const inView = Math.max(this.from, Math.min(time, this.from + this.span));
    return Timeline.labelWidth + (inView - this.from) / this.nsPerPixel;
  }

  drawSteps(pen, colour) {
    const inView = this.steps.filter((start) => start >= this.from && start <= this.from + this.span);
    if (inView.length > this.canvas.clientWidth / 8) return; // They would be a blur.
    pen.fillStyle = colour;
    for (const start of inView) pen.fillRect(Math.round(this.xOf(start)), 0, 1, this.height);
  }

  drawChoice(pen, y, colour) {
    const [left, right] = [this.chosen.bar.start, this.chosen.bar.end].map((time) => this.xOf(time));
    pen.strokeStyle = colour;
    pen.strokeRect(left - 1, y + 1.5, right - left + 2, Timeline.laneHeight - 2);
  }

  /** Bars narrower than a pixel are gathered: a column is as high as the lane is busy there. */
  drawBars(pen, lane, y) {
    const { laneHeight } = Timeline;
    const fill = (name, left, width, share) => {
      const height = Math.max(1, Math.min(1, share) * (laneHeight - 5));
      pen.globalAlpha = isFound(name) ? 1 : 0.15;
      pen.fillStyle = lane.ranges ? "#6b778a" : colourOf(name);
      pen.fillRect(left, y + laneHeight - 2 - height, width, height);
    };
    const columns = new Map(); // By pixel, the share of it that each name fills.
    for (let index = firstReaching(lane.bars, this.from); index < lane.bars.length; ++index) {
      const bar = lane.bars[index];
      if (bar.start > this.from + this.span) break;
      const [left, right] = [this.xOf(bar.start), this.xOf(bar.end)];
      const width = right - left;
      const share = bar.count > 1 ? bar.busy / (bar.end - bar.start) : 1;
      if (width < 2) {
        for (let x = Math.floor(left); x < right; ++x) {
          if (!columns.has(x)) columns.set(x, new Map());
          const names = columns.get(x);
          names.set(bar.name, (names.get(bar.name) ?? 0) + share * (Math.min(right, x + 1) - Math.max(left, x)));
        }
        continue;
      }
      fill(bar.name, left, width > 4 ? width - 0.5 : width, share);
      if (width < 30 || share < 0.8) continue;
      pen.fillStyle = "#fff";
      const label = bar.count > 1 ? `${bar.count} joined` : shortNameOf(bar.name);
      drawText(pen, label, left + 3, y + laneHeight / 2 + 1, width - 6);
    }
    for (const [x, names] of columns) {
      const shares = [...names];
      const found = searched ? shares.filter(([name]) => isFound(name)) : [];
      const drawn = found.length > 0 ? found : shares;
      const [name] = drawn.reduce((most, entry) => (entry[1] > most[1] ? entry : most));
      const busy = drawn.reduce((sum, entry) => sum + entry[1], 0);
      fill(name, x, 1, busy);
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
    if (x < Timeline.labelWidth) return [`${lane.rank}, ${lane.label}`];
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
    return found && this.describeBar(lane, found);
  }

  describeBar(lane, found) {
    return [
      found.count > 1 ? `${formatCount(found.count)} joined; the longest is ${found.name}` : found.name,
      `${formatNs(found.busy)}${lane.slowed ? ", slowed by counting," : ""} from ${formatNs(found.start, 13)}`,
      `${lane.rank}, ${lane.label}`,
    ];
  }
}

const timeline = data.lanes.length > 0 ? new Timeline(inOrderOfInterest(data.lanes.map(unpackLane))) : null;
