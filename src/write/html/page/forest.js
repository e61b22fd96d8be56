// The shape of rows that are listed depth first. Trees may be very deep, so nothing here recurses.

class Forest {
  constructor(depth) {
    const count = depth.length;
    this.depth = depth;
    this.parent = new Int32Array(count); // -1 at the top level
    this.end = new Int32Array(count); // the row after a row's last descendant
    const above = [];
    for (let row = 0; row < count; row++) {
      while (above.length && depth[above[above.length - 1]] >= depth[row]) above.pop();
      this.parent[row] = above.length ? above[above.length - 1] : -1;
      this.end[row] = row + 1;
      above.push(row);
    }
    for (let row = count - 1; row >= 0; row--) {
      const parent = this.parent[row];
      if (parent >= 0) this.end[parent] = Math.max(this.end[parent], this.end[row]);
    }
  }

  hasChildren(row) {
    return this.end[row] > row + 1;
  }

  // The children of -1 are the rows of the top level.
  children(row) {
    const end = row < 0 ? this.end.length : this.end[row];
    const rows = [];
    for (let child = row + 1; child < end; child = this.end[child]) rows.push(child);
    return rows;
  }
}
