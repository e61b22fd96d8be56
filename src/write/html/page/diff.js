// Starts the page of `scopetab diff`: a summary, the table and a differential flame graph.

const CLEAR_STATUSES = ["faster", "slower", "new", "gone", "moved"];
const UNCLEAR_STRENGTH = 0.2; // the most colour that a change within the noise gets
const HOST_TIME = report.ofWaits ? "wait time" : report.onCpu ? "time on a CPU" : "CPU time";

// Widths are the times of one side. Colours are the changes of self time, the same on both sides.
class DiffFrames extends Frames {
  constructor(table, place, side) {
    super(table, `${place === "cpu" ? HOST_TIME : "device time"} ${side}`);
    this.hint = "Red frames have more self time than before, and blue ones less; pale ones changed " +
      "little, or within the noise. The figure is the change in and under the frame. Call paths " +
      `that are ${side === "after" ? "gone show only before" : "new show only after"}.`;
    const [before, after] = ["before", "after"].map((which) => this.sums(`self_${place}_${which}_ns`));
    Object.assign(this, { before, after });
    const own = side === "after" ? after : before;
    this.weights = own.subarray(1);
    this.whole = own[0];
    this.hundredPercent = BigInt(this.whole);
    this.changes = table.column(`self_${place}_change_ns`);
    this.largest = this.changes.numbers().reduce((most, ns) => Math.max(most, Math.abs(ns)), 1);
  }

  // The self times in and under each row, at its position plus one; first comes the sum of all.
  sums(key) {
    const self = this.table.column(key).numbers();
    const sums = new Float64Array(self.length + 1);
    for (let row = self.length - 1; row >= 0; row--) {
      sums[row + 1] += Math.max(0, self[row]);
      sums[this.table.forest.parent[row] + 1] += sums[row + 1];
    }
    return sums;
  }

  figure(row) {
    const [before, after] = [this.before, this.after].map((sums) => BigInt(sums[row + 1]));
    if (!before || !after) return before ? "gone" : "new";
    return (after > before ? "+" : "") + formatPercent(after - before, before);
  }

  tip(row) {
    const [before, after] = [this.before, this.after].map((sums) => formatNs(sums[row + 1]));
    const self = row === ALL ? "" : `\nSelf: ${this.changes.text(row)}`;
    return `${before} to ${after}, ${this.figure(row)}${self}`;
  }

  colour(row) {
    const change = row === ALL ? 0 : this.changes.number(row);
    const isClear = change && CLEAR_STATUSES.includes(this.table.column("status").text(row));
    const size = Math.sqrt(Math.abs(change) / this.largest);
    const strength = isClear ? 0.35 + 0.65 * size : UNCLEAR_STRENGTH * size;
    return `--hue: ${change > 0 ? 2 : 212}; --frame-saturation: ${Math.round(90 * strength)}%; ` +
      `--frame-lightness: calc(var(--unchanged-lightness) - ${strength} * var(--changed-darkening))`;
  }
}

// The rows with one of these statuses. The table has the largest change first.
function changesCard(title, table, statuses, tone, largest) {
  const status = table.column("status");
  const all = Array.from(status.numbers().keys()).filter((row) => statuses.includes(status.text(row)));
  const size = (row) => Math.abs(mainChange(table, row).number(row));
  const rows = all.sort((a, b) => size(b) - size(a)).slice(0, RANKED_ROWS).map((row) => {
    const change = mainChange(table, row);
    const share = table.column(change.key.replace("_ns", "_percent"));
    const hasShare = share.has(row) && status.text(row) !== "gone";
    return rankRow({
      label: table.column("name").label(row),
      share: size(row) / largest,
      tone,
      figures: [change.text(row), hasShare ? share.text(row) : status.text(row)],
      onclick: () => app.reveal("diff", row),
    });
  });
  const aside = all.length > rows.length && `top ${rows.length} of ${grouped(all.length)}`;
  return card(title, aside, rows.length ? rows : element("p.muted", {}, "None beyond the noise."));
}

// The column, of host or of device time, in which a row's self time changed most.
function mainChange(table, row) {
  const host = table.column(report.onCpu ? "self_on_cpu_change_ns" : "self_cpu_change_ns");
  const device = table.column("self_device_change_ns");
  return Math.abs(device.number(row)) > Math.abs(host.number(row)) ? device : host;
}

function diffTotals(table) {
  const total = (key) => table.totals.find((one) => one.key === key);
  const kinds = [[report.onCpu ? "on_cpu" : "cpu", HOST_TIME, report.ofWaits ? "wait" : "cpu"],
    ["device", "device time", "device"]];
  const items = kinds.map(([key, name, tone]) => {
    const [before, after, share] =
      ["before_ns", "after_ns", "change_percent"].map((part) => total(`self_${key}_${part}`));
    return (before.exact !== "0" || after.exact !== "0") && element(`div.${tone}`, {},
      element("dt", {}, `${capitalised(name)}: ${before.text} to ${after.text}`),
      element("dd", {}, share.text ?? "new"));
  });
  return element("dl.totals", {}, items);
}

function diffSummary(graphs) {
  const table = tableOf("diff");
  const verdict = table.notes.find((note) => !note.startsWith("CUDA times cover"));
  let largest = 1;
  for (let row = 0; row < table.rows; row++)
    largest = Math.max(largest, Math.abs(mainChange(table, row).number(row)));
  const key = () => [legend("worse", "More self time"), legend("better", "Less")];
  const previews = graphs.filter(({ name }) => name.endsWith("after"));
  return summaryPanel(
    element("div.lead", {}, element("div.headline", {}, element("b", {}, verdict)), diffTotals(table)),
    warningsCard(),
    element("div.cards", {},
      changesCard("Slower or new", table, ["slower", "new"], "worse", largest),
      changesCard("Faster or gone", table, ["faster", "gone"], "better", largest)),
    ...previews.map((graph) => previewCard(graph, key())),
    listCard("Notes", table.notes.filter((note) => note !== verdict)));
}

function startDiff() {
  const graphs = ["cpu", "device"]
    .flatMap((place) => ["after", "before"].map((side) => new DiffFrames(tableOf("paths"), place, side)))
    .filter((graph) => graph.whole > 0);
  const table = tableOf("diff");
  const mark = (row) => app.show("flame", table.column("name").text(row)).focus();
  const makePanel = (name) => {
    if (name === "summary") return diffSummary(graphs);
    if (name === "flame") return new Flame(graphs);
    return new Grid(table, graphs.length ? { hint: "flame graph", go: mark } : undefined);
  };
  startPage("comparison", ["summary", "diff", ...(graphs.length ? ["flame"] : [])], makePanel, "summary");
}

startDiff();
