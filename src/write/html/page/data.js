// Reading the blocks of data that write/html/*.c write. Each part is read when it is first needed.

function block(kind, name) {
  return document.getElementById(`${kind}:${name}`)?.textContent;
}

function reportBlock(name) {
  return JSON.parse(block("report", name) ?? "null");
}

function blockNames(kind) {
  const blocks = document.querySelectorAll(`script[id^="${kind}:"]`);
  return Array.from(blocks, ({ id }) => id.slice(kind.length + 1));
}

function once(make) {
  let made;
  return () => (made ??= make());
}

const report = reportBlock("overview");
report.views = blockNames("table");

// Each is a text, or a long text with its label.
const texts = reportBlock("texts");
const wholeText = (id) => (typeof texts[id] === "string" ? texts[id] : texts[id][0]);
const shortText = (id) => (typeof texts[id] === "string" ? texts[id] : texts[id][1]);
const lowerTexts = once(() => texts.map((_, id) => wholeText(id).toLowerCase()));

// Which kind of time, and so which colour, a column or a total belongs to.
function toneOf(key, table) {
  if (key.startsWith("at_peak")) return "bytes";
  const tone = /(device|cpu)_(?!mem|peak|alloc|tensor|total_alloc)/.exec(key)?.[1];
  return tone === "cpu" && table.ofWaits ? "wait" : tone;
}

// A text for each row, or one for all. Only their starts are kept, which is far quicker than split.
class Series {
  constructor(line, separator) {
    this.line = line;
    this.starts = once(() => {
      const starts = [0];
      for (let at = -1; (at = line.indexOf(separator, at + 1)) >= 0; ) starts.push(at + 1);
      starts.push(line.length + 1);
      return starts;
    });
  }

  item(row) {
    const starts = this.starts();
    return starts.length === 2 ? this.line : this.line.slice(starts[row], starts[row + 1] - 1);
  }

  // An empty item is 0.
  numbers(rows) {
    if (this.parsed) return this.parsed;
    const { line } = this;
    const numbers = (this.parsed = new Float64Array(rows));
    if (!line.includes(",")) numbers.fill(line);
    else numbers.set(/^,|,,|,$/.test(line) ? line.split(",") : JSON.parse(`[${line}]`));
    return numbers;
  }
}

class Column {
  constructor(fields, table, series) {
    Object.assign(this, fields, { table, tone: toneOf(fields.key, table) ?? "" });
    for (const key of ["values", "wholes", "shown"]) this[key] = series[fields[key]];
  }

  has(row) {
    return this.values.item(row) !== "";
  }

  // Every row's integer, real or text id, undivided. Near enough to draw with.
  numbers() {
    return this.values.numbers(this.table.rows);
  }

  // One row's figure, likewise. A percentage is a fraction of 1.
  number(row) {
    return this.quotient(Number(this.values.item(row)), Number(this.wholes?.item(row)));
  }

  quotient(value, whole) {
    return whole ? value / whole : this.type === "percent" ? 0 : value;
  }

  // The figure as an integer over an integer.
  fraction(row) {
    const whole = BigInt(this.wholes?.item(row) ?? 0);
    const part = whole || this.type !== "percent" ? BigInt(this.values.item(row)) : 0n;
    return [part, whole || 1n];
  }

  // As the text table has it.
  text(row) {
    if (this.shown) return this.shown.item(row);
    if (!this.has(row)) return this.type === "text" ? "" : "-";
    if (this.type === "text") return wholeText(this.number(row));
    const [part, whole] = this.fraction(row);
    const sign = this.signed && part * whole > 0n ? "+" : "";
    if (this.type === "time") return sign + formatTime(part, this.table.unit, whole);
    if (this.type === "percent") return sign + formatPercent(part, whole);
    if (this.type === "bytes") return sign + formatBytes(part);
    return this.type === "flag" ? (part ? "yes" : "no") : sign + part;
  }

  label(row) {
    return this.type === "text" ? shortText(this.number(row)) : this.text(row);
  }

  // With every digit, for a figure that text() rounds.
  exact(row) {
    const unit = { time: "ns", bytes: "bytes" }[this.type];
    const [part, whole] = unit ? this.fraction(row) : [];
    return whole === 1n ? `${grouped(part)} ${unit}` : undefined;
  }

  // A function that orders two rows, exactly also where doubles cannot tell them apart.
  comparer() {
    const order = (a, b) => (a < b ? -1 : a > b ? 1 : 0);
    const parts = this.numbers();
    const wholes = this.wholes?.numbers(parts.length);
    const keys = parts.map((part, row) => this.quotient(part, wholes?.[row]));
    if (this.type === "text") return (a, b) => order(lowerTexts()[keys[a]], lowerTexts()[keys[b]]);
    return (a, b) => {
      const decided = keys[a] !== keys[b] || this.shown || Number.isSafeInteger(parts[a]);
      if (decided) return keys[a] - keys[b];
      const [[partA, wholeA], [partB, wholeB]] = [this.fraction(a), this.fraction(b)];
      return order(partA * wholeB, partB * wholeA);
    };
  }
}

class Table {
  constructor(view) {
    const [head, ...lines] = block("table", view).split("\n\n");
    const fields = JSON.parse(head);
    const series = lines.map((line) => new Series(line, ","));
    Object.assign(this, fields, { view, tags: series[fields.tags] });
    // A table of waits has the fields of CPU time.
    this.ofWaits = view.startsWith("waits") || (report.ofWaits && !view.startsWith("functions"));
    this.columns = fields.columns.map((column) => new Column(column, this, series));
    this.names = this.columns.find((column) => column.type === "text") ?? this.columns[0];
    this.forest = new Forest(series[fields.depths].numbers(this.rows));
    this.isTree = view === "tree" || this.forest.depth.some(Boolean);
    this.histograms = once(() => new Series(block("histograms", view) ?? "", ";"));
  }

  column(key) {
    return this.columns.find((column) => column.key === key);
  }

  // The one that --sort named, or else the usual one if the rows bear that out.
  sortedColumn() {
    const named = this.columns.find((column) => column.sorted);
    if (named) return named;
    const usual = this.column(this.view === "kernels" ? "self_device_ns" : "cpu_total_ns");
    const times = usual?.numbers();
    const falls = (row, at, rows) => !at || times[rows[at - 1]] >= times[row];
    return usual && this.forest.children(-1).every(falls) ? usual : undefined;
  }

  // "scope", "work", "async" and so on, as in the JSON format.
  kind(row) {
    return this.column("kind")?.text(row);
  }

  tone(row) {
    return this.column("device")?.number(row) ? "device" : "cpu";
  }

  // Under --compat pytorch these have rows, but no part in any total.
  isDeviceAnnotation(row) {
    return this.tone(row) === "device" && this.kind(row) === "annotation";
  }

  label(row) {
    return this.ownName(row) + this.tag(row);
  }

  // Under its parent "encoder", the module "encoder.layers.3" is shown as "layers.3".
  ownName(row) {
    const parent = this.forest.parent[row];
    const prefix = this.view === "modules" && parent >= 0 && `${this.names.text(parent)}.`;
    const name = this.names.text(row);
    return prefix && name.startsWith(prefix) ? name.slice(prefix.length) : this.names.label(row);
  }

  tag(row) {
    return wholeText(Number(this.tags.item(row)));
  }

  // "worse" for a slow step or a regression, "better" for a fast step or a gain, or else "".
  verdict(row) {
    const word = (this.column("pace") ?? this.column("status"))?.text(row);
    if (word === "slow" || this.column("regression")?.number(row)) return "worse";
    return word === "fast" || word === "faster" ? "better" : "";
  }

  // For each row, 1 if any of its shown texts holds the query, which is in lower case.
  find(query) {
    const holds = lowerTexts().map((text) => text.includes(query));
    const found = new Uint8Array(this.rows);
    for (const column of this.columns)
      if (column.type === "text" && !column.hidden)
        column.numbers().forEach((id, row) => (found[row] |= holds[id]));
    return found;
  }
}

const tables = new Map(report.views.map((view) => [view, once(() => new Table(view))]));

function tableOf(view) {
  return tables.get(view)?.();
}
