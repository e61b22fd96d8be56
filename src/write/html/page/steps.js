// The chart of step times: a stacked bar for each, by where its time went.

const STEP_BARS = 160;
const STEPS_NAMED = 6; // of more steps, the axis names the first and the last

// The slowest row of each step number, since ranks wait for each other; then of each run of steps.
function slowestSteps(table) {
  const [numbers, durations] = ["step", "duration_ns"].map((key) => table.column(key));
  const slower = (a, b) => (durations.number(b) > durations.number(a) ? b : a);
  const byNumber = new Map();
  for (let row = 0; row < table.rows; row++)
    byNumber.set(numbers.number(row), slower(byNumber.get(numbers.number(row)) ?? row, row));
  const rows = Array.from(byNumber.values()).sort(numbers.comparer());
  const run = Math.ceil(rows.length / STEP_BARS);
  const bars = [];
  for (let at = 0; at < rows.length; at += run) bars.push(rows.slice(at, at + run).reduce(slower));
  const named = rows.length > STEPS_NAMED ? [rows[0], rows[rows.length - 1]] : rows;
  return { bars, labels: named.map((row) => `Step ${numbers.text(row)}`) };
}

// From the bottom up. A step with nothing but host time, or whose device work was not traced, is
// plain.
function stepParts(table, row) {
  return Object.entries(PART_TONES)
    .map(([key, tone]) => ({ column: table.column(key), tone }))
    .filter(({ column }) => !column.hidden && column.number(row) > 0);
}

function stepBar(table, row, style) {
  const parts = stepParts(table, row);
  const durations = table.column("duration_ns");
  const pace = table.column("pace").text(row);
  const lines = parts.map(({ column }) => `\n${column.heading}: ${column.text(row)}`);
  const head = `${table.names.text(row)}: ${durations.text(row)}${pace && ` (${pace})`}`;
  const pieces = parts.map(({ column, tone }) =>
    element(`div.${tone}`, { style: `flex-grow: ${column.number(row) / durations.number(row)}` }));
  const attributes = { title: head + lines.join(""), style, onclick: () => app.reveal("steps", row) };
  return element(`div.bar.${table.verdict(row)}`, attributes,
    element(`div.stack.${parts.length ? "" : "plain"}`, {}, pieces));
}

function stepsCard(table) {
  if (!table?.rows) return null;
  const durations = table.column("duration_ns");
  const { bars, labels } = slowestSteps(table);
  const longest = bars.slice().sort(durations.comparer()).pop();
  const share = (ns) => `--share: ${Math.min(1, ns / durations.number(longest) || 0)}`;
  const nodes = bars.map((row) => stepBar(table, row, share(durations.number(row))));
  const median = table.totals.find(({ key }) => key === "median_ns");
  const shown = new Set(bars.flatMap((row) => stepParts(table, row).map(({ tone }) => tone)));
  const aside = [
    median && `median ${median.text}, `,
    `longest ${durations.text(longest)}`,
    ...Object.entries(PART_TONES).map(([key, tone]) =>
      shown.has(tone) && legend(tone, table.column(key).heading)),
    bars.some((row) => table.verdict(row) === "worse") && legend("worse.dot", "Slow step"),
  ];
  return card("Step times", aside,
    element("div.steps", {},
      element("div.bars", {}, nodes),
      median && element("div.median", { style: share(Number(median.exact)) })),
    element(`div.axis.${labels.length === bars.length ? "each" : ""}`, {},
      labels.map((label) => element("span", {}, label))),
    bars.length < table.rows &&
      element("p.muted", {}, "Each bar is the slowest of the steps or ranks that it stands for."));
}
