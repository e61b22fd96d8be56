// A report's summary: the findings, where the time went in a few charts, then notes.

const NO_EVENTS = "The timeline, step times and device activity need events: record with --timeline.";
const LATEST_ONLY = "The findings, the timeline and the charts over time cover only the time whose " +
  "events --keep-last has kept. Memory counts from its start.";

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
  const share = table.column(key.replace(/_ns|_bytes/, "_percent"));
  return count ? { table, column, share, top, count } : null;
}

function rankingCard(title, ranked) {
  if (!ranked) return null;
  const { table, column, share, top, count } = ranked;
  const rows = top.map((row) => rankRow({
    label: table.label(row),
    share: column.number(row) / column.number(top[0]),
    tone: column.tone,
    figures: [column.text(row), share.text(row)],
    onclick: () => app.reveal(table.view, row),
  }));
  const aside = count > top.length && `top ${top.length} of ${grouped(count)}`;
  return card(title, aside, rows);
}

// For a profile with no finding.
function costliestNames(rankings) {
  const sentences = rankings.filter(Boolean).map(({ table, column, share, top: [row] }) => {
    const onHost = column.tone !== "device";
    const whole = !onHost ? "device" : report.percentOfWall ? "wall" : table.ofWaits ? "wait" : "CPU";
    const name = element("b.name", {}, table.names.label(row));
    const part = element("b", {}, share.text(row));
    return element("p", {}, name, " took ", part, ` of ${whole} time${onHost ? " by itself" : ""}.`);
  });
  const nothing = report.pruned ? "No row with self time is left." : "No time was recorded.";
  return sentences.length ? sentences : nothing;
}

function largestHolder({ table, column, top: [row] }) {
  return element("p", {}, element("b.name", {}, table.label(row)), " held ",
    element("b", {}, column.text(row)), " at the peak.");
}

// Totals of counters can be many, so they stay under the table. So do most figures of memory.
function totalsList(table) {
  const shown = table.totals.filter(({ hidden, key, exact }) =>
    !hidden && exact !== "0" && /_ns$|^(cpu|device)_(tensor_)?peak_bytes$/.test(key));
  const items = shown.map(({ key, heading, text }) =>
    element(`div.${toneOf(key, table) ?? ""}`, {},
      element("dt", {}, heading), element("dd", {}, text)));
  return element("dl.totals", {}, items);
}

function notesCard(notes) {
  const refusals = blockNames("refusal").map((view) =>
    `The ${view} view is left out: ${JSON.parse(block("refusal", view))}.`);
  const events = [report.lacksEvents && NO_EVENTS, report.latestOnly && LATEST_ONLY];
  return listCard("Notes", [...notes, ...refusals, ...events.filter(Boolean)]);
}

function reportSummary(graphs) {
  const ops = tableOf("ops") ?? tableOf("allocations");
  const { findings = [], notes = [], typical } = reportBlock("explanation") ?? {};
  const self = ranking(ops, "self_cpu_ns");
  const owners = ranking(ops, "self_device_ns");
  const work = ranking(tableOf("kernels"), "self_device_ns");
  // While a device is the limit, the host's costliest call is only the one that waits for it.
  const deviceLeads = work && (report.deviceFirst || isMostlyCompute(typical));
  const graph = (deviceLeads && graphs.find(({ tone }) => tone === "device")) || graphs[0];
  const held = ranking(tableOf("allocations") ?? ops, "at_peak_bytes");
  const headline = findings.length
    ? element("b", {}, findings[0].message)
    : (!self && !work && held && largestHolder(held)) ||
      costliestNames(deviceLeads ? [work] : [self, work]);
  const time = ops.ofWaits ? "wait time" : "CPU time";
  const hostCard = rankingCard(`Most self ${time}`, self);
  const ownersCard = rankingCard("Most device time, by the scope that launched it", owners);
  const workCard = rankingCard("Most device time, by kernel", work);
  const cards = (...list) => element("div.cards", {}, list);
  return summaryPanel(
    element("div.lead", {}, element("div.headline", {}, headline), totalsList(ops)),
    findingsCard(findings, typical, notes),
    warningsCard(),
    stepsCard(tableOf("steps")),
    deviceLeads ? cards(ownersCard, workCard) : cards(hostCard, ownersCard ??
      rankingCard(`Most ${time}, children included`, ranking(ops, "cpu_total_ns"))),
    cards(modulesCard(tableOf("modules")), rooflineCard(tableOf("roofline"))),
    graph && previewCard(graph),
    cards(
      rankingCard("Sampled functions with most self CPU time",
        ranking(tableOf("functions"), "self_cpu_ns")),
      rankingCard("Functions that were blocked longest", ranking(tableOf("waits"), "self_cpu_ns")),
      rankingCard("Most memory held at the peak", held)),
    stripCard(tableOf("gpu")),
    memoryCard(reportBlock("memory")),
    cards(deviceLeads ? hostCard : workCard),
    notesCard(ops.notes));
}
