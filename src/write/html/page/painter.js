// Paints the timeline. The cost of a frame depends on its pixels and not on the number of events:
// each lane becomes one row of pixels, and all events within one pixel are passed in one search.

const LANE_PX = 20;
const AXIS_PX = 24;
const WIDE_PIXELS = 2; // narrower events share their pixel's colour
const TICK_PX = 130;

class Painter {
  constructor(events) {
    this.events = events;
    this.canvas = element("canvas");
    this.context = this.canvas.getContext("2d", { alpha: false });
    this.rows = element("canvas").getContext("2d", { willReadFrequently: true });
  }

  // Turns the theme's colours into pixels, by painting them: a hue each, then two more.
  readTheme() {
    const { theme } = document.documentElement.dataset;
    if (theme === this.theme) return;
    this.theme = theme;
    const style = getComputedStyle(document.body);
    const read = (name) => style.getPropertyValue(`--${name}`);
    const names = ["card", "page", "line", "text", "muted", "ink", "match"];
    this.colours = Object.fromEntries(names.map((name) => [name, read(name)]));
    this.font = `12px ${style.fontFamily}`;
    const shade = `${read("frame-saturation")} ${read("frame-lightness")}`;
    const hues = Array.from({ length: 360 }, (_, hue) => `hsl(${hue} ${shade})`);
    Object.assign(this.rows.canvas, { width: 362, height: 1 });
    [...hues, read("match"), read("line")].forEach((colour, x) => {
      this.rows.fillStyle = colour;
      this.rows.fillRect(x, 0, 1, 1);
    });
    this.palette = new Uint32Array(this.rows.getImageData(0, 0, 362, 1).data.buffer);
    [this.matchPixel, this.plainPixel] = this.palette.slice(360);
    this.image = null;
  }

  resize(lineCount) {
    const { canvas } = this;
    this.widthPx = canvas.clientWidth;
    const [width, height] = [this.widthPx, canvas.clientHeight].map((px) =>
      Math.max(1, Math.round(px * devicePixelRatio)));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    if (this.image?.width !== width || this.image.height < lineCount) {
      this.image = new ImageData(width, Math.max(1, lineCount));
      Object.assign(this.rows.canvas, { width, height: this.image.height });
    }
  }

  // `view` is {from, span} in nanoseconds, `lines` those in view, and `found` marks labels or is null.
  paint(view, lines, found, selected) {
    this.readTheme();
    this.resize(lines.length);
    Object.assign(this, { view, found });
    const { context, colours, image } = this;
    const pixels = new Uint32Array(image.data.buffer).fill(0);
    const named = lines.map(({ lane }, y) =>
      lane ? this.fillRow(lane(), pixels.subarray(y * image.width, (y + 1) * image.width)) : []);
    this.rows.putImageData(image, 0, 0);
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    Object.assign(context, { font: this.font, textBaseline: "middle", imageSmoothingEnabled: false });
    context.fillStyle = colours.card;
    context.fillRect(0, 0, this.widthPx + 1, this.canvas.clientHeight + 1);
    this.paintAxis();
    lines.forEach((line, y) => {
      const top = AXIS_PX + y * LANE_PX;
      if (!line.lane) return this.paintHeading(line.track, top);
      context.drawImage(this.rows.canvas, 0, y, image.width, 1, 0, top, this.widthPx, LANE_PX - 1);
      for (const at of named[y]) this.paintName(line.lane(), at, top);
    });
    const y = lines.indexOf(selected?.line);
    if (y >= 0) this.paintSelection(selected, AXIS_PX + y * LANE_PX);
  }

  // Gives the events that are wide enough for a name.
  fillRow(lane, row) {
    const { starts, ends, busyBefore } = lane;
    const { from, span } = this.view;
    const pixelNs = span / row.length;
    const namedNs = (LABEL_LEAST_PX * span) / this.widthPx;
    const matches = this.found && lane.matchesBefore(this.found);
    const named = [];
    for (let at = firstAtLeast(ends, from), next; at < lane.count; at = next) {
      const left = Math.max(0, Math.floor((starts[at] - from) / pixelNs));
      if (left >= row.length) break;
      next = at + 1;
      const duration = ends[at] - starts[at];
      const isWide = duration >= WIDE_PIXELS * pixelNs;
      if (!isWide) next = firstAtLeast(starts, from + (left + 1) * pixelNs, next);
      if (next > at + 1 && ends[next - 1] - starts[next - 1] >= WIDE_PIXELS * pixelNs) next--;
      let pixel = lane.ofSteps ? this.plainPixel : this.palette[this.events.hues[lane.labels[at]]];
      if (matches) pixel = matches[next] > matches[at] ? this.matchPixel : this.plainPixel;
      else if (!isWide) {
        const busy = Math.min(1, (busyBefore[next] - busyBefore[at]) / pixelNs);
        pixel = (pixel & 0xffffff) | ((130 + 125 * busy) << 24); // paler where it is less busy
      }
      const gap = duration >= 4 * pixelNs ? 1 : 0; // tells neighbours of one name apart
      const end = Math.floor((ends[next - 1] - from) / pixelNs) - gap;
      row[left] = pixel;
      if (end > left + 1) row.fill(pixel, left, Math.min(end, row.length));
      if (duration >= namedNs) named.push(at);
    }
    return named;
  }

  x(ns) {
    return ((ns - this.view.from) * this.widthPx) / this.view.span;
  }

  // The part of an event that is in view, as its left edge and its width.
  box(lane, at) {
    const left = clamp(this.x(lane.starts[at]), -4, this.widthPx + 4);
    return [left, clamp(this.x(lane.ends[at]), -4, this.widthPx + 4) - left];
  }

  paintName(lane, at, top) {
    const [left, width] = this.box(lane, at);
    const inset = left < 0 ? 8 : 4;
    const room = width - inset - 3;
    const fitting = Math.floor(room / 6.4);
    if (fitting < 3) return;
    const name = this.events.shortName(lane, at);
    const isPlain = lane.ofSteps || (this.found && !this.found[lane.labels[at]]);
    this.context.fillStyle = isPlain ? this.colours.text : this.colours.ink;
    const text = name.length > fitting ? `${name.slice(0, fitting - 1)}…` : name;
    this.context.fillText(text, left + inset, top + LANE_PX / 2, room);
  }

  paintHeading({ name, open }, top) {
    const { context, colours } = this;
    context.fillStyle = colours.page;
    context.fillRect(0, top, this.widthPx, LANE_PX - 1);
    context.fillStyle = colours.text;
    context.font = `600 ${this.font}`;
    context.fillText(`${open ? "▾" : "▸"} ${name}`, 6, top + LANE_PX / 2);
    context.font = this.font;
  }

  paintSelection({ line, at }, top) {
    const [left, width] = line.lane ? this.box(line.lane(), at) : [1, this.widthPx - 2];
    Object.assign(this.context, { strokeStyle: this.colours.text, lineWidth: 2 });
    this.context.strokeRect(left, top, Math.max(width, 1), LANE_PX - 1);
  }

  // Ticks at round times since the profile began, with just the decimals that tell them apart.
  paintAxis() {
    const { context, colours, view, events } = this;
    const least = Math.max(1, (TICK_PX * view.span) / this.widthPx);
    const power = Math.floor(Math.log10(least));
    const step = [1, 2, 5, 10].map((times) => times * 10 ** power).find((ns) => ns >= least);
    const first = Math.ceil((events.start + view.from) / step);
    const last = Math.min(first + 99, Math.floor((events.start + view.from + view.span) / step));
    const unit = clamp(Math.floor(Math.log10(Math.abs(last * step) || 1) / 3), 0, 3);
    const decimals = Math.max(0, 3 * unit - Math.floor(Math.log10(step) + 0.01));
    for (let offset = 0; offset <= last - first; offset++) {
      const ns = (first + offset) * step;
      const x = Math.round(this.x(ns - events.start));
      context.fillStyle = colours.line;
      context.fillRect(x, 4, 1, this.canvas.clientHeight);
      context.fillStyle = colours.muted;
      const text = (ns / 1000 ** unit).toFixed(decimals) + Object.keys(TIME_UNITS)[unit];
      context.fillText(text, x + 5, AXIS_PX / 2);
    }
  }
}
