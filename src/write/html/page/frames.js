// A flame graph's frames: their widths, their places and their elements.

const FRAME_PX = 22;
const FRAME_LEAST_PX = 3; // narrower siblings are drawn as one hatched frame
const LABEL_LEAST_PX = 26;
const ALL = -1; // the frame above the top level

// The first hue, and the number of hues, of each kind of time.
const HUES = {
  cpu: [8, 36], device: [168, 48], wait: [215, 30], communication: [255, 25], copy: [44, 10],
  memory: [95, 50],
};

// A name keeps its shade wherever it stands.
function hueOf(name, tone) {
  let hash = 0;
  for (let at = 0; at < name.length; at++) hash = (hash * 31 + name.charCodeAt(at)) % 9973;
  return HUES[tone][0] + (hash % HUES[tone][1]);
}

class Frames {
  // `name`, such as "CPU time", says what the widths are. weigh() sets them.
  constructor(table, name) {
    Object.assign(this, { table, name, whole: 0, sorted: new Map() });
    this.weights = new Float64Array(table.rows);
    this.hint = "Callers stand above what they call. Point for figures, and click to zoom.";
  }

  // A frame is as wide as the self times in and under it, so its children always fit within it.
  // Where options left rows out, their time still shows in the totals of the rows above.
  // `place` is "cpu" or "device".
  weigh(place) {
    const { table, weights } = this;
    this.tone = toneOf(`self_${place}_ns`, table);
    this.hundredPercent = BigInt(table.totals.find(({ key }) => key === `self_${place}_ns`).exact);
    if (this.hundredPercent <= 0n) return this;
    const { parent } = table.forest;
    const self = table.column(`self_${place}_ns`).numbers();
    const totals = report.pruned && table.column(`${place}_total_ns`).numbers();
    const kinds = table.column("kind").numbers();
    const [work, async] = ["work", "async"].map((kind) => texts.indexOf(kind));
    const launched = new Float64Array(table.rows); // the part of a row's self time that has rows
    for (let row = table.rows - 1; row >= 0; row--) {
      if (kinds[row] === async || (parent[row] < 0 && table.isDeviceAnnotation(row))) continue;
      weights[row] += Math.max(0, self[row] - launched[row]);
      if (totals) weights[row] = Math.max(weights[row], totals[row]);
      if (parent[row] < 0) this.whole += weights[row];
      else weights[parent[row]] += weights[row];
      if (kinds[row] === work) launched[parent[row]] += weights[row];
    }
    return this;
  }

  // For a tree of allocations: the bytes held at the peak or, where those are unknown, allocated.
  weighBytes() {
    const { table } = this;
    const atPeak = table.column("at_peak_bytes")?.numbers().some(Boolean);
    this.name = atPeak ? "memory at the peak" : "memory allocated";
    this.tone = "memory";
    this.weights = table.column(atPeak ? "at_peak_bytes" : "allocated_bytes").numbers();
    this.whole = table.forest.children(-1).reduce((sum, row) => sum + this.weights[row], 0);
    this.hundredPercent = BigInt(this.whole);
    return this;
  }

  percent(weight) {
    return formatPercent(BigInt(weight), this.hundredPercent);
  }

  weight(row) {
    return row === ALL ? this.whole : this.weights[row];
  }

  level(row) {
    return row === ALL ? 0 : this.table.forest.depth[row] + 1;
  }

  parent(row) {
    return row === ALL ? undefined : this.table.forest.parent[row];
  }

  label(row) {
    return row === ALL ? `All ${this.name}` : this.table.label(row);
  }

  // Those that took any time, widest first.
  children(row) {
    let rows = this.sorted.get(row);
    if (!rows) {
      rows = this.table.forest.children(row).filter((child) => this.weights[child] > 0);
      this.sorted.set(row, rows.sort((a, b) => this.weights[b] - this.weights[a]));
    }
    return rows;
  }

  // For each level, its frames as {row, left, width}, in shares of the width that `zoom` fills.
  layout(zoom, widthPx, levelLimit = Infinity) {
    const levels = [];
    for (let row = this.parent(zoom); row !== undefined; row = this.parent(row))
      levels.push([{ row, left: 0, width: 1, caller: true }]);
    levels.reverse();
    const whole = this.weight(zoom);
    let level = [{ row: zoom, left: 0, width: 1 }];
    while (level.length && levels.length < levelLimit) {
      levels.push(level);
      const next = [];
      for (const frame of level) if (!frame.narrow) this.place(frame, whole, widthPx, next);
      level = next;
    }
    return levels;
  }

  place(frame, whole, widthPx, next) {
    let { left } = frame;
    let rest;
    for (const row of this.children(frame.row)) {
      const width = this.weights[row] / whole;
      if (width * widthPx >= FRAME_LEAST_PX) next.push({ row, left, width });
      else if (!rest) next.push((rest = { row, left, width, narrow: 1 }));
      else Object.assign(rest, { width: rest.width + width, narrow: rest.narrow + 1 });
      left += width;
    }
    if (rest && rest.width * widthPx < 1.5) next.pop();
  }

  // What stands beside a frame's name.
  figure(row) {
    return this.percent(this.weight(row));
  }

  tip(row) {
    return this.figure(row);
  }

  // As a style.
  colour(row) {
    return `--hue: ${hueOf(this.label(row), this.tone)}`;
  }

  element({ row, left, width, caller, narrow }, line, widthPx) {
    const label = narrow > 1 ? counted(narrow, "narrow frame") : this.label(row);
    const share = this.figure(row);
    const place = `left: ${100 * left}%; width: ${100 * width}%; top: ${line * FRAME_PX}px`;
    const kind = narrow ? "narrow" : caller || row === ALL ? "caller" : "";
    const node = element(`div.frame.${kind}`, {
      "data-row": row,
      title: narrow > 1 ? label : `${label}\n${this.tip(row)}`,
      style: `${place}; ${this.colour(row)}`,
    });
    if (width * widthPx >= LABEL_LEAST_PX) node.append(element("span.name", {}, label));
    if (!narrow && width * widthPx >= 8 * label.length + 60)
      node.append(element("small", {}, share));
    return node;
  }

  // The share of all time that lies in or under the rows marked in `found`.
  shareOf(found) {
    let sum = 0;
    for (let row = 0; row < found.length; row = found[row] ? this.table.forest.end[row] : row + 1)
      if (found[row]) sum += this.weights[row];
    return this.percent(sum);
  }
}
