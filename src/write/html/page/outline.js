// Which rows of a table are listed, and in what order: sorting, searching and collapsing.

const OPEN_AT_FIRST = 40; // rows

class Outline {
  constructor(table) {
    this.table = table;
    this.forest = table.forest;
    this.kept = null; // by the search; null without one
    this.matches = 0;
    this.open = this.openWithoutSearch = new Uint8Array(table.rows);
    this.link(null);
    this.openHeaviest();
  }

  // Chains each row's children in the given order of all rows, or else as they were written.
  link(order) {
    const { rows } = this.table;
    this.firstChild = new Int32Array(rows + 1).fill(-1); // at the parent's row plus one
    this.nextSibling = new Int32Array(rows);
    for (let at = rows - 1; at >= 0; at--) {
      const row = order ? order[at] : at;
      const slot = this.forest.parent[row] + 1;
      this.nextSibling[row] = this.firstChild[slot];
      this.firstChild[slot] = row;
    }
  }

  openHeaviest() {
    const weights = (this.table.column("cpu_total_ns") ?? this.table.column("total_ns"))?.numbers();
    const top = this.forest.children(-1);
    let listed = top.length;
    const closed = top.filter((row) => this.forest.hasChildren(row));
    do {
      if (weights) closed.sort((a, b) => weights[a] - weights[b]);
      const row = closed.pop();
      if (row === undefined) break;
      this.open[row] = 1;
      for (const child of this.forest.children(row)) {
        listed++;
        if (this.forest.hasChildren(child)) closed.push(child);
      }
    } while (listed < OPEN_AT_FIRST);
  }

  // Rows without the figure come last in either direction, and ties keep the written order.
  sort(column, descending) {
    const sign = descending ? -1 : 1;
    const compare = column.comparer();
    const order = Array.from(this.open.keys());
    const missing = order.map((row) => !column.has(row));
    order.sort((a, b) => missing[a] - missing[b] || (missing[a] ? 0 : sign * compare(a, b)));
    this.link(order);
  }

  // Keeps the matching rows with what is above and below them, and opens the way to each.
  search(query) {
    if (!query) {
      this.kept = null;
      this.open = this.openWithoutSearch;
      return;
    }
    const { parent } = this.forest;
    const found = (this.found = this.table.find(query));
    this.matches = found.reduce((sum, match) => sum + match, 0);
    this.open = new Uint8Array(found.length);
    this.kept = found.slice();
    for (let row = 0; row < found.length; row++)
      if (parent[row] >= 0) this.kept[row] |= this.kept[parent[row]];
    for (let row = found.length - 1; row >= 0; row--)
      if (parent[row] >= 0 && (found[row] || this.open[row]))
        this.kept[parent[row]] = this.open[parent[row]] = 1;
  }

  firstMatch() {
    return this.lines().find((row) => this.found[row]);
  }

  reveal(row) {
    const { parent } = this.forest;
    for (let above = parent[row]; above >= 0; above = parent[above]) this.open[above] = 1;
  }

  lines() {
    const lines = [];
    let row = this.firstChild[0];
    while (row >= 0) {
      const listed = !this.kept || this.kept[row];
      if (listed) lines.push(row);
      if (listed && this.open[row] && this.firstChild[row + 1] >= 0) {
        row = this.firstChild[row + 1];
        continue;
      }
      while (row >= 0 && this.nextSibling[row] < 0) row = this.forest.parent[row];
      if (row >= 0) row = this.nextSibling[row];
    }
    return lines;
  }
}
