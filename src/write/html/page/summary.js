// The summary: where the time went, in a sentence and a few charts, then warnings and notes.

const RANKED_ROWS = 7;
const PREVIEW_LEVELS = 7;
const NO_EVENTS = "Step times and device activity need events: record with --timeline.";

function card(title, aside, ...children) {
  const caption = element("div.caption", {}, element("h2", {}, title), element("div", {}, aside));
  return element("div.card", {}, caption, children);
}

// The rows with the most of one figure, and the number of all rows that have any.
function ranking(table, key) {
  const column = table?.column(key);
  if (!column) return null;
  const values = column.numbers();
  // Under --compat pytorch, the table has rows of device work beside the rows that launched it.
  const mixed = table.view === "ops" && column.tone === "device";
  const repeats = (row) => table.kind(row) === "work" || table.isDeviceAnnotation(row);
  const top = [];
  let count = 0;
  for (let row = 0; row < table.rows; row++) {
    if (!(values[row] > 0) || (mixed && repeats(row))) continue;
    count++;
    if (top.length === RANKED_ROWS && values[row] <= values[top[RANKED_ROWS - 1]]) continue;
    top.push(row);
    top.sort((a, b) => values[b] - values[a]).splice(RANKED_ROWS);
  }
  const share = table.column(key.replace("_ns", "_percent"));
  return count ? { table, column, share, top, count } : null;
}

function rankingCard(title, ranked, app) {
  if (!ranked) return null;
  const { table, column, share, top, count } = ranked;
  const rows = top.map((row) => {
    const label = table.label(row);
    const width = `--share: ${column.number(row) / column.number(top[0])}`;
    return element(`button.rank.${column.tone}`, { onclick: () => app.reveal(table.view, row) },
      element("span.name", { title: label, style: width }, label),
      element("span.number", {}, column.text(row)),
      element("span.number.muted", {}, share.text(row)));
  });
  const aside = count > top.length && `top ${top.length} of ${grouped(count)}`;
  return card(title, aside, rows);
}

function headline(rankings) {
  const sentences = rankings.filter(Boolean).map(({ table, column, share, top: [row] }) => {
    const whole = report.percentOfWall && column.tone === "cpu" ? "wall" : TONE_NAMES[column.tone];
    const name = element("b.name", {}, table.names.label(row));
    const part = element("b", {}, share.text(row));
    const end = column.tone === "cpu" ? " by itself." : ".";
    return element("p", {}, name, " took ", part, ` of ${whole} time${end}`);
  });
  const nothing = report.pruned ? "No row with self time is left." : "No time was recorded.";
  return element("div.headline", {}, sentences.length ? sentences : nothing);
}

function totalsList(totals) {
  // Totals of counters can be many, so they stay under the table.
  const shown = totals.filter(({ hidden, key }) => !hidden && /_(ns|bytes)$/.test(key));
  const items = shown.map(({ key, heading, text }) =>
    element(`div.${toneOf(key) ?? ""}`, {}, element("dt", {}, heading), element("dd", {}, text)));
  return element("dl.totals", {}, items);
}

function previewCard(frames, app) {
  const widthPx = Math.min(innerWidth, 1360) - 74;
  const levels = frames.layout(ALL, widthPx, PREVIEW_LEVELS + 1).slice(1);
  const nodes = levels.flatMap((level, line) =>
    level.map((one) => frames.element(one, line, widthPx)));
  const onclick = (event) => {
    const frame = event.target.closest(".frame");
    if (frame) app.reveal("flame", Number(frame.dataset.row), frames.tone);
  };
  const style = `height: ${levels.length * FRAME_PX}px`;
  const graph = element("div.frames", { onclick, style }, nodes);
  return card(`Call paths by ${TONE_NAMES[frames.tone]} time`, "click to zoom", graph);
}

function listCard(title, items) {
  const list = element("ul", {}, items.map((item) => element("li", {}, item)));
  const node = card(title, "", list);
  node.classList.add(title.toLowerCase());
  return items.length > 0 && node;
}

function warningsCard() {
  return listCard("Warnings", report.warnings.map(({ code, count, message }) =>
    [element("b", {}, `${count} × `), message, element("span.muted", {}, ` (${code})`)]));
}

function notesCard(notes) {
  const refusals = blockNames("refusal").map((view) =>
    `The ${view} view is left out: ${JSON.parse(block("refusal", view))}.`);
  return listCard("Notes", [...notes, ...refusals, ...(report.lacksEvents ? [NO_EVENTS] : [])]);
}

class Summary {
  constructor(app) {
    const [ops, kernels, steps] = ["ops", "kernels", "steps"].map(tableOf);
    const cpu = ranking(ops, "self_cpu_ns");
    const owners = ranking(ops, "self_device_ns");
    const work = ranking(kernels, "self_device_ns");
    const [graph] = app.graphs;
    const sheet = element("div.sheet", {},
      element("div.lead", {}, headline([cpu, work]), totalsList(ops.totals)),
      warningsCard(),
      element("div.cards", {},
        rankingCard("Most self CPU time", cpu, app),
        rankingCard("Most device time, by the scope that launched it", owners, app) ??
          rankingCard("Most CPU time, children included", ranking(ops, "cpu_total_ns"), app)),
      graph && previewCard(graph, app),
      stripCard(tableOf("gpu")),
      element("div.cards", {},
        rankingCard("Most device time, by kernel", work, app),
        stepsCard(steps, app)),
      notesCard(ops.notes));
    this.node = element("section.summary", { tabindex: -1 }, sheet);
  }

  focus() {
    this.node.focus();
  }
}
