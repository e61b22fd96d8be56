// A scrolling list of equal lines that only ever holds the lines in view.

const TRACK_LIMIT_PX = 8e6; // browsers refuse elements that are much taller

class Scroller {
  // draw(first, count) fills `this.window`, below a head that is `headPx` high.
  constructor(linePx, headPx, attributes, draw) {
    Object.assign(this, { linePx, headPx, draw, lines: 0, first: 0, fitting: 1, knownTop: 0 });
    this.window = element("div.window");
    this.track = element("div.track", {}, this.window);
    this.node = element("div.scroller", { tabindex: 0, ...attributes }, this.track);
    this.node.addEventListener("scroll", () => this.follow());
    new ResizeObserver(() => this.update()).observe(this.node);
  }

  get lastFirst() {
    return Math.max(0, this.lines - this.fitting);
  }

  get stepPx() {
    return Math.min(this.linePx, TRACK_LIMIT_PX / Math.max(1, this.lastFirst));
  }

  follow() {
    if (this.node.scrollTop === this.knownTop) return;
    this.knownTop = this.node.scrollTop;
    this.first = clamp(Math.round(this.knownTop / this.stepPx), 0, this.lastFirst);
    this.draw(this.first, Math.min(this.fitting + 1, this.lines - this.first));
  }

  // Draws again, after scrolling as little as brings into view `line`, if given, and as many of
  // the `following` ones as fit. While hidden, it waits until it is shown.
  update(line, following = 0) {
    const height = this.node.clientHeight;
    if (line >= 0) this.wanted = [line, line + following];
    if (!height) return;
    this.fitting = Math.max(1, Math.floor((height - this.headPx) / this.linePx));
    if (this.wanted) {
      const [top, bottom] = this.wanted;
      this.first = Math.min(top, Math.max(this.first, bottom - this.fitting + 1));
      this.wanted = null;
    }
    this.first = clamp(this.first, 0, this.lastFirst);
    this.window.style.height = `${height}px`;
    this.track.style.height = `${height + this.lastFirst * this.stepPx}px`;
    this.node.scrollTop = this.first * this.stepPx;
    this.knownTop = this.node.scrollTop;
    this.draw(this.first, Math.min(this.fitting + 1, this.lines - this.first));
  }
}
