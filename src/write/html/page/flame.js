// The zoomable flame graph, with a button for each kind of time.

const CALLEE_LEVELS = 12; // kept in view under a zoom, where they fit

class Flame {
  // `graphs` holds a Frames for each kind of time that the profile has.
  constructor(graphs) {
    this.graphs = graphs;
    this.details = new Details();
    this.status = element("span.muted.status", { role: "status" });
    this.switches = graphs.map((graph) => button(capitalised(graph.name), () => this.use(graph)));
    const attributes = { role: "tree", "aria-label": "Flame graph" };
    this.scroller = new Scroller(FRAME_PX, 20, attributes, (at, count) => this.draw(at, count));
    this.canvas = element("div.frames");
    this.scroller.window.append(this.canvas);
    const reset = button("Reset zoom", () => this.zoomTo(ALL));
    const hints = keyHints({ "← ↑ ↓ →": "move", Enter: "zoom in", Backspace: "zoom out" });
    const toolbar = element("div.toolbar.flame", {}, this.switches, reset, this.status, hints);
    this.node = element("section", {}, toolbar, this.scroller.node, this.details.node);
    this.query = "";
    this.listen();
    this.use(graphs[0]);
  }

  listen() {
    const sibling = (step) => () => {
      const parent = this.frames.parent(this.selected);
      const rows = parent === undefined ? [] : this.frames.children(parent);
      this.select(rows[rows.indexOf(this.selected) + step]);
    };
    onKeys(this.scroller.node, {
      ArrowUp: () => this.select(this.frames.parent(this.selected)),
      ArrowDown: () => this.select(this.frames.children(this.selected)[0]),
      ArrowLeft: sibling(-1),
      ArrowRight: sibling(1),
      Enter: () => this.zoomTo(this.selected),
      Backspace: () => this.zoomTo(this.frames.parent(this.zoom) ?? ALL),
      Home: () => this.zoomTo(ALL),
    });
    const rowAt = (event) => Number(event.target.closest(".frame")?.dataset.row);
    this.canvas.onclick = (event) => void (rowAt(event) >= ALL && this.zoomTo(rowAt(event)));
    // Not mouseover: that also comes when keys redraw the frames under a pointer at rest.
    this.canvas.onmousemove = (event) => void (rowAt(event) >= 0 && this.describe(rowAt(event)));
    this.canvas.onmouseleave = () => this.describe(this.selected);
    addEventListener("resize", () => this.arrange());
  }

  use(graph) {
    const at = this.graphs.indexOf(graph);
    this.frames = graph;
    this.switches.forEach((node, other) => node.setAttribute("aria-pressed", other === at));
    this.mark();
    this.described = undefined;
    this.zoomTo(ALL);
  }

  // Zooms to a row in the given graph. Without one it is a row of the tree view, and the graph is
  // one where that has width.
  reveal(row, given) {
    const graphs = this.graphs.filter((graph) => graph.table.view === "tree" && graph.weight(row));
    const graph = given ?? (graphs.includes(this.frames) ? this.frames : graphs[0]);
    if (graph) this.use(graph);
    this.zoomTo(graph ? row : ALL);
  }

  zoomTo(row) {
    this.zoom = row;
    this.selected = row;
    this.describe(row);
    this.arrange();
  }

  // Zooms in on a frame too narrow to see, and out for one outside the zoom.
  select(row) {
    if (row === undefined) return;
    this.selected = row;
    this.describe(row);
    const level = this.frames.level(row);
    const isDrawn = () => this.levels[level]?.some((frame) => frame.row === row && !frame.narrow);
    for (const zoom of [this.frames.parent(row), row]) {
      if (isDrawn()) break;
      this.zoom = zoom;
      this.arrange();
    }
    this.scroller.update(level);
  }

  describe(row) {
    if (row === this.described) return;
    this.described = row;
    if (row !== ALL) return this.details.show(this.frames.table, row);
    this.details.node.replaceChildren(element("p.muted", {}, this.frames.hint));
  }

  search(query) {
    if (query === this.query) return;
    this.query = query;
    this.mark();
    this.scroller.update();
  }

  mark() {
    this.found = this.query ? this.frames.table.find(this.query) : null;
    this.status.textContent = this.found ? `Matches cover ${this.frames.shareOf(this.found)}` : "";
  }

  focus() {
    this.scroller.node.focus();
  }

  arrange() {
    this.widthPx = innerWidth - 50; // near enough to decide which frames are too narrow
    this.levels = this.frames.layout(this.zoom, this.widthPx);
    this.scroller.lines = this.levels.length;
    this.scroller.update(this.frames.level(this.selected), CALLEE_LEVELS);
  }

  draw(first, count) {
    const nodes = this.levels.slice(first, first + count).flatMap((frames, line) =>
      frames.map((frame) => {
        const node = this.frames.element(frame, line, this.widthPx);
        if (this.found) node.classList.add(this.found[frame.row] ? "found" : "passed");
        const selected = frame.row === this.selected && !frame.narrow;
        const state = { "aria-level": first + line + 1, "aria-selected": selected };
        return fill(node, { id: `frame${frame.row}`, role: "treeitem", ...state }, []);
      }),
    );
    this.canvas.replaceChildren(...nodes);
    this.scroller.node.setAttribute("aria-activedescendant", `frame${this.selected}`);
  }
}
