// The zoomable timeline of steps, streams and threads, under a mouse and a keyboard.

const LEAST_SPAN_NS = 20;
const NEAR_PX = 3; // how far the pointer may miss an event
const TIMELINE_HINT = "Drag to move. Zoom with Ctrl and the wheel, or double-click an event. " +
  "Click a heading to close its track.";

function cappedNotice({ tooShort, longestLeftOut, tooDeep, laneLimit }) {
  const left = [
    tooShort > 0 && `${counted(tooShort, "event")} of ${formatNs(longestLeftOut)} or less`,
    tooDeep > 0 && `${counted(tooDeep, "event")} under more than ${laneLimit} levels`,
  ].filter(Boolean);
  const advice = tooShort > 0 ? " Report on a part with --steps, or --from and --to." : "";
  return left.length > 0 && element("span.capped", {}, `Left out: ${left.join("; ")}.${advice}`);
}

class Timeline {
  constructor() {
    this.events = new Events();
    this.painter = new Painter(this.events);
    this.wholeNs = Math.max(this.events.length, LEAST_SPAN_NS);
    this.view = { from: 0, span: this.wholeNs };
    Object.assign(this, { query: "", found: null, selected: null, inView: [] });
    const attributes = { role: "application", "aria-label": "Timeline" };
    this.scroller = new Scroller(LANE_PX, AXIS_PX, attributes, (at, count) => this.draw(at, count));
    this.scroller.window.append(this.painter.canvas);
    this.status = element("span.muted.status", { role: "status" });
    this.range = element("span.muted.range");
    this.details = element("div.details", { role: "status", "aria-label": "Selected event" });
    const hints = keyHints({
      "W S": "zoom", "A D": "move", "← ↑ ↓ →": "select", Enter: "zoom to it", N: "next match",
    });
    const toolbar = element("div.toolbar", {},
      button("Zoom in", () => this.zoom(0.5)), button("Zoom out", () => this.zoom(2)),
      button("Reset zoom", () => this.look(0, this.wholeNs)),
      this.status, this.range, cappedNotice(this.events), hints);
    this.node = element("section.timeline", {}, toolbar, this.scroller.node, this.details);
    // A line is a track's heading, or one of its lanes.
    this.allLines = this.events.tracks.flatMap((track) =>
      [{ track }, ...track.lanes.map((lane) => ({ track, lane }))]);
    this.list();
    this.count();
    this.describe(null);
    this.listenToKeys();
    this.listenToPointer();
    new MutationObserver(() => this.scroller.update())
      .observe(document.documentElement, { attributeFilter: ["data-theme"] });
  }

  listenToKeys() {
    const pan = (share) => () => this.look(this.view.from + share * this.view.span, this.view.span);
    const [zoomIn, zoomOut] = [() => this.zoom(0.7), () => this.zoom(1 / 0.7)];
    const letters = { w: zoomIn, s: zoomOut, a: pan(-0.15), d: pan(0.15), n: () => this.nextMatch() };
    const capitals = Object.entries(letters).map(([key, action]) => [key.toUpperCase(), action]);
    onKeys(this.scroller.node, {
      ...letters,
      ...Object.fromEntries(capitals),
      "+": zoomIn,
      "-": zoomOut,
      Home: () => this.look(0, this.wholeNs),
      ArrowLeft: () => this.moveAlong(-1),
      ArrowRight: () => this.moveAlong(1),
      ArrowUp: () => this.moveAcross(-1),
      ArrowDown: () => this.moveAcross(1),
      Enter: () => this.enter(),
      " ": () => this.selected && this.toggle(this.selected.line.track),
    });
  }

  listenToPointer() {
    const { canvas } = this.painter;
    const pixelNs = () => this.view.span / canvas.clientWidth;
    let press = null;
    canvas.onpointerdown = (event) => {
      if (event.button) return;
      press = { x: event.clientX, from: this.view.from, dragged: false };
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      if (!press) return this.describe(this.under(event) ?? this.selected);
      press.dragged ||= Math.abs(event.clientX - press.x) > NEAR_PX;
      if (press.dragged)
        this.look(press.from - (event.clientX - press.x) * pixelNs(), this.view.span);
    };
    canvas.onpointerup = (event) => {
      const place = press && !press.dragged ? this.under(event) : undefined;
      press = null;
      if (place && !place.line.lane) this.toggle(place.line.track);
      else if (place !== undefined) this.select(place);
    };
    canvas.onpointercancel = () => void (press = null);
    canvas.onpointerleave = () => this.describe(this.selected);
    canvas.ondblclick = () => void (this.selected?.line.lane && this.enter());
    // A pinch on a touch pad arrives as the wheel with Ctrl. The plain wheel scrolls the tracks.
    canvas.addEventListener("wheel", (event) => {
      const unitPx = event.deltaMode ? LANE_PX : 1;
      if (event.ctrlKey || event.metaKey)
        this.zoom(2 ** clamp((event.deltaY * unitPx) / 150, -1, 1), this.timeAt(event));
      else if (Math.abs(event.deltaX) > Math.abs(event.deltaY))
        this.look(this.view.from + event.deltaX * unitPx * pixelNs(), this.view.span);
      else return;
      event.preventDefault();
    }, { passive: false });
  }

  timeAt({ offsetX }) {
    return this.view.from + (offsetX * this.view.span) / this.painter.canvas.clientWidth;
  }

  // The place under the pointer, as {line, at}, or null.
  under(event) {
    const line = this.inView[Math.floor((event.offsetY - AXIS_PX) / LANE_PX)];
    if (!line?.lane) return line ? { line } : null;
    const [lane, ns] = [line.lane(), this.timeAt(event)];
    const at = lane.nearest(ns);
    const missNs = Math.max(lane.starts[at] - ns, ns - lane.ends[at]);
    return missNs <= (NEAR_PX * this.view.span) / this.painter.canvas.clientWidth ? { line, at } : null;
  }

  look(from, span) {
    span = clamp(span, LEAST_SPAN_NS, this.wholeNs);
    this.view = { from: clamp(from, 0, this.wholeNs - span), span };
    this.repaint();
  }

  // The selected event's middle if that is in view, or else the view's.
  get anchorNs() {
    const { from, span } = this.view;
    const [lane, at] = [this.selected?.line.lane?.(), this.selected?.at];
    const ns = lane ? (lane.starts[at] + lane.ends[at]) / 2 : NaN;
    return ns >= from && ns <= from + span ? ns : from + span / 2;
  }

  zoom(factor, anchorNs = this.anchorNs) {
    const { from, span } = this.view;
    const next = clamp(span * factor, LEAST_SPAN_NS, this.wholeNs);
    this.look(anchorNs - ((anchorNs - from) * next) / span, next);
  }

  enter() {
    if (!this.selected) return;
    const { line, at } = this.selected;
    if (!line.lane) return this.toggle(line.track);
    const { starts, ends } = line.lane();
    const span = Math.max(1.2 * (ends[at] - starts[at]), LEAST_SPAN_NS);
    this.look((starts[at] + ends[at] - span) / 2, span);
  }

  toggle(track) {
    track.open = !track.open;
    this.list();
    this.select({ line: this.lines.find((line) => line.track === track) });
  }

  list() {
    this.lines = this.allLines.filter(({ track, lane }) => track.open || !lane);
    this.scroller.lines = this.lines.length;
  }

  moveAlong(by) {
    const { line, at } = this.selected ?? {};
    if (!line?.lane) return this.moveAcross(1);
    this.select({ line, at: clamp(at + by, 0, line.lane().count - 1) });
  }

  moveAcross(by) {
    const from = this.selected ? this.lines.indexOf(this.selected.line) + by : this.scroller.first + 1;
    const line = this.lines[clamp(from, 0, this.lines.length - 1)];
    this.select({ line, at: line.lane?.().nearest(this.anchorNs) });
  }

  // Selects a place, or nothing for null, and brings it into view.
  select(place) {
    this.selected = place;
    this.describe(place);
    const lane = place?.line.lane?.();
    const { from, span } = this.view;
    if (lane && (lane.ends[place.at] < from || lane.starts[place.at] > from + span))
      this.look(lane.starts[place.at] - span / 4, span);
    this.scroller.update(this.lines.indexOf(place?.line));
  }

  // In order of time, and for one instant from the top down. After the last comes the first.
  nextMatch(after = this.selected?.line.lane && this.selected) {
    if (!this.found) return;
    const afterNs = after ? after.line.lane().starts[after.at] : -1;
    let best = null;
    let isBelow = false;
    for (const line of this.allLines.filter(({ lane }) => lane)) {
      const { starts, count } = line.lane();
      const isOwn = line === after?.line;
      const first = isOwn ? after.at + 1 : firstAtLeast(starts, afterNs + (isBelow ? 0 : 1));
      isBelow ||= isOwn;
      const matches = line.lane().matchesBefore(this.found);
      const at = firstAtLeast(matches, matches[first] + 1, first) - 1;
      if (at < count && !(best?.ns <= starts[at])) best = { line, at, ns: starts[at] };
    }
    if (!best) return after && this.nextMatch(null);
    best.line.track.open = true;
    this.list();
    this.select(best);
  }

  describe(place) {
    const lane = place?.line.lane?.();
    if (!lane) return this.details.replaceChildren(element("p.muted", {}, TIMELINE_HINT));
    const { at } = place;
    const [name, shapes, parent] = this.events.textsOf(lane, at);
    const figure = (heading, ns) => element("div", {}, element("dt", {}, heading),
      element("dd", { title: `${grouped(ns)} ns` }, formatNs(ns)));
    const text = (heading, value) => value && element("div.wide", {}, element("dt", {}, heading),
      element("dd.name", { title: value }, value));
    this.details.replaceChildren(element("div.about", {}, element("h2.name", {}, name),
      element("dl", {},
        figure("Start", this.events.start + lane.starts[at]),
        figure("Duration", lane.ends[at] - lane.starts[at]),
        lane.queued?.[at] >= 0 && figure("After its launch", lane.queued[at]),
        text(lane.queued ? "Launched by" : "Called by", parent),
        text("Input shapes", shapes),
        text("Track", place.line.track.name))));
  }

  search(query) {
    if (query === this.query) return;
    this.query = query;
    this.found = query ? this.events.find(query) : null;
    this.count();
    this.repaint();
  }

  count() {
    const all = counted(this.events.count, "event");
    const add = (sum, { lane }) => sum + (lane ? lane().matchesBefore(this.found).at(-1) : 0);
    this.status.textContent =
      this.found ? `${grouped(this.allLines.reduce(add, 0))} of ${all} found` : all;
  }

  focus() {
    this.scroller.node.focus();
  }

  draw(first, count) {
    this.inView = this.lines.slice(first, first + count);
    this.paint();
  }

  // Input can come faster than the screen's frames.
  repaint() {
    this.pending ||= requestAnimationFrame(() => this.paint());
  }

  paint() {
    cancelAnimationFrame(this.pending);
    this.pending = 0;
    if (!this.painter.canvas.clientWidth) return;
    this.painter.paint(this.view, this.inView, this.found, this.selected);
    const from = this.events.start + this.view.from;
    this.range.textContent = `showing ${formatNs(this.view.span)} from ${formatNs(from)}`;
  }
}
