// A table or a tree, with sorting, searching and collapsing, above the selected row's details.

const ROW_PX = 26;
const HEAD_PX = 42;
const INDENT_PX = 14;
const INDENT_LEVELS = 16; // deeper rows shift the whole view left, and show their level
const CHARACTERS = { time: 9, bytes: 10, real: 8, percent: 9, text: 12 }; // at the least

class Grid {
  // `onEnter`, if given, is {hint, go(row)}.
  constructor(table, onEnter) {
    this.table = table;
    this.outline = new Outline(table);
    this.columns = table.columns.filter((column) => !column.hidden);
    this.hasHistograms = table.histograms().line !== "";
    this.details = new Details();
    this.details.node.classList.toggle("short", !this.hasHistograms);
    this.query = "";
    this.status = element("span.muted.status", { role: "status" });
    this.head = this.makeHead();
    this.body = element("div", { role: "rowgroup" });
    const attributes = { role: table.isTree ? "treegrid" : "grid", "aria-label": table.view };
    this.scroller = new Scroller(ROW_PX, HEAD_PX, attributes, (at, count) => this.draw(at, count));
    this.scroller.window.append(this.head, this.body);
    this.onEnter = onEnter;
    this.node = element("section", {}, this.makeToolbar(), this.scroller.node, footer(table),
      this.details.node);
    this.sizeColumns();
    this.listen();
    this.list();
  }

  makeToolbar() {
    const { isTree } = this.table;
    const openAll = (open) => () => {
      this.outline.open.fill(open);
      this.list(this.selected);
    };
    const hints = { "↑ ↓": "move" };
    if (isTree) Object.assign(hints, { "← →": "close, open", "*": "open all below" });
    if (this.onEnter) hints.Enter = this.onEnter.hint;
    const expanders = [button("Expand all", openAll(1)), button("Collapse all", openAll(0))];
    return element("div.toolbar", {}, isTree && expanders, this.status, warningLink(),
      keyHints(hints));
  }

  makeHead() {
    const role = "columnheader";
    const sorted = this.table.sortedColumn();
    const cells = this.columns.map((column) => {
      const sort = button(column.heading, () => this.sort(column));
      const kind = column.type === "text" ? "" : "number";
      const order = column === sorted ? firstOrder(column) : undefined;
      return element(`div.${kind}`, { role, title: column.heading, "aria-sort": order }, sort);
    });
    this.headings = cells;
    const histograms = this.hasHistograms && element("div.histograms", { role }, "Histogram");
    const row = { role: "row", "aria-rowindex": 1 };
    return element("div.row.head", row, cells[0], histograms, cells.slice(1));
  }

  sizeColumns() {
    const widths = this.columns.map(columnPx);
    const deepest = this.table.forest.depth.reduce((most, depth) => Math.max(most, depth), 0);
    const indentPx = Math.min(deepest, INDENT_LEVELS + 3) * INDENT_PX;
    widths[0] = Math.min(widths[0] + indentPx + (this.table.isTree ? 40 : 20), 540);
    if (this.hasHistograms) widths.splice(1, 0, 100);
    const tracks = widths.map((px, at) => `minmax(${px}px, ${at ? px : 1.2 * px}fr)`);
    this.scroller.track.style.setProperty("--columns", tracks.join(" "));
    this.scroller.track.style.width = `${widths.reduce((sum, px) => sum + px, 0)}px`;
  }

  listen() {
    const move = (lines) => () => this.selectLine(this.line + lines());
    onKeys(this.scroller.node, {
      ArrowDown: move(() => 1),
      ArrowUp: move(() => -1),
      PageDown: move(() => this.scroller.fitting),
      PageUp: move(() => -this.scroller.fitting),
      Home: move(() => -Infinity),
      End: move(() => Infinity),
      Enter: () => this.enter(),
      ...(this.table.isTree && {
        ArrowLeft: () => this.closeOrAscend(),
        ArrowRight: () => this.openOrDescend(),
        " ": () => this.toggle(),
        "*": () => this.openBelow(),
      }),
    });
    // Rows are drawn anew on each press, which a click or a double click would not survive.
    this.body.addEventListener("mousedown", (event) => {
      const node = event.target.closest(".row");
      if (!node || event.button) return;
      event.preventDefault();
      this.focus();
      this.selectLine(Number(node.dataset.line));
      if (event.target.matches(".twist")) this.toggle();
      else if (event.detail === 2) this.enter();
    });
  }

  get selected() {
    return this.lines[this.line];
  }

  enter() {
    if (this.selected !== undefined) this.onEnter?.go(this.selected);
  }

  toggle() {
    this.outline.open[this.selected] ^= 1;
    this.list(this.selected);
  }

  isOpen(row) {
    return this.table.forest.hasChildren(row) ? this.outline.open[row] === 1 : undefined;
  }

  closeOrAscend() {
    const parent = this.table.forest.parent[this.selected];
    if (this.isOpen(this.selected)) this.toggle();
    else if (parent >= 0) this.selectLine(this.lines.lastIndexOf(parent, this.line));
  }

  openOrDescend() {
    const open = this.isOpen(this.selected);
    if (open) this.selectLine(this.line + 1);
    else if (open === false) this.toggle();
  }

  openBelow() {
    this.outline.open.fill(1, this.selected, this.table.forest.end[this.selected]);
    this.list(this.selected);
  }

  sort(column) {
    const cell = this.headings[this.columns.indexOf(column)];
    const before = cell.getAttribute("aria-sort");
    const reversed = { ascending: "descending", descending: "ascending" };
    const order = reversed[before] ?? firstOrder(column);
    for (const other of this.headings) other.removeAttribute("aria-sort");
    cell.setAttribute("aria-sort", order);
    this.outline.sort(column, order === "descending");
    this.list();
  }

  search(query) {
    if (query === this.query) return;
    const before = this.selected;
    this.query = query;
    this.outline.search(query);
    if (query) this.list(this.outline.firstMatch());
    else this.reveal(before);
  }

  reveal(row) {
    this.outline.reveal(row);
    this.list(row);
  }

  focus() {
    this.scroller.node.focus();
  }

  // Lists the rows again and selects `row`, or else the first.
  list(row) {
    const { rows, hiddenRows } = this.table;
    this.lines = this.outline.lines();
    this.scroller.lines = this.lines.length;
    this.scroller.node.setAttribute("aria-rowcount", this.lines.length + 1);
    const all = counted(rows, this.table.view === "tree" ? "call path" : "row");
    this.status.textContent =
      (this.query ? `${grouped(this.outline.matches)} of ${all} found` : all) +
      (hiddenRows ? `; ${grouped(hiddenRows)} more are not in this file` : "");
    this.selectLine(this.lines.indexOf(row));
  }

  selectLine(line) {
    this.line = clamp(line, 0, this.lines.length - 1);
    this.details.show(this.table, this.selected);
    this.scroller.update(this.line);
  }

  draw(first, count) {
    const rows = this.lines.slice(first, first + count);
    const deepest = Math.max(...rows.map((row) => this.table.forest.depth[row]));
    const shift = Math.max(0, deepest - INDENT_LEVELS);
    this.body.replaceChildren(...rows.map((row, at) => this.makeRow(row, first + at, shift)));
    if (!rows.length) this.body.append(element("p.empty", {}, "No rows"));
    this.scroller.node.setAttribute("aria-activedescendant", `${this.table.view}-${this.selected}`);
  }

  makeRow(row, line, shift) {
    const { table } = this;
    const cells = this.columns.map((column) => this.makeCell(column, row));
    if (table.tag(row)) cells[0].append(element("span.tag.muted", {}, table.tag(row)));
    if (table.isTree) {
      if (table.kind(row) === "work")
        cells[0].prepend(element("span.work", { title: "Device work" }));
      const depth = table.forest.depth[row];
      const indent = `margin-left: ${Math.max(0, depth - shift) * INDENT_PX - 5}px`;
      if (shift) cells[0].prepend(element("span.level", { title: "Depth" }, `${depth}`));
      cells[0].prepend(element("span.twist", { style: indent }));
    }
    if (this.hasHistograms)
      cells.splice(1, 0, element("div.histograms", { role: "gridcell" }, sparkline(table, row)));
    const attributes = {
      id: `${table.view}-${row}`,
      role: "row",
      "data-line": line,
      "aria-rowindex": line + 2,
      "aria-selected": line === this.line,
      "aria-level": table.isTree ? table.forest.depth[row] + 1 : undefined,
      "aria-expanded": this.isOpen(row),
    };
    return element(`div.row.${table.verdict(row)}`, attributes, cells);
  }

  makeCell(column, row) {
    const role = "gridcell";
    if (column.type === "text") {
      const label = column === this.table.names ? this.table.ownName(row) : column.label(row);
      const name = element("span.name", { title: label }, highlighted(label, this.query));
      return element("div.text", { role }, name);
    }
    const cell = element("div.number", { role }, column.text(row));
    if (column.number(row) === 0) cell.classList.add("zero");
    else if (column.type === "percent" && !column.signed) {
      cell.className += ` share ${column.tone}`;
      cell.style.setProperty("--share", clamp(column.number(row), 0, 1));
    }
    return cell;
  }
}

// Judged from the number of characters, since most rows are never drawn. A heading has two lines.
function columnPx(column) {
  let characters = Math.max(column.characters ?? 0, CHARACTERS[column.type] ?? 0);
  if (column.type === "text")
    for (const id of column.numbers()) characters = Math.max(characters, shortText(id).length);
  const word = Math.max(...column.heading.split(" ").map(({ length }) => Math.min(length, 24)));
  const headingPx = 7 * Math.max(column.heading.length / 2, word) + 34;
  return Math.ceil(Math.max(headingPx, characters * (column.type === "text" ? 6.6 : 8.3) + 18));
}

function firstOrder(column) {
  return column.type === "text" ? "ascending" : "descending";
}

// What the text table has under its rows.
function footer({ totals, notes }) {
  const shown = totals.filter(({ hidden, text }) => !hidden && text);
  const items = shown.map(({ heading, text }) =>
    element("span", {}, `${heading}: `, element("b", {}, text)));
  return element("div.footer", {}, items, notes.map((note) => element("p", {}, note)));
}

function highlighted(text, query) {
  const lower = text.toLowerCase();
  const at = query && lower.length === text.length ? lower.indexOf(query) : -1;
  if (at < 0) return text;
  const end = at + query.length;
  return [text.slice(0, at), element("mark", {}, text.slice(at, end)), text.slice(end)];
}
