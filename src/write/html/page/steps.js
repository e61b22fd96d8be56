// The chart of step times.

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

function stepsCard(table, app) {
  if (!table?.rows) return null;
  const durations = table.column("duration_ns");
  const { bars, labels } = slowestSteps(table);
  const longest = bars.slice().sort(durations.comparer()).pop();
  const share = (ns) => `--share: ${Math.min(1, ns / durations.number(longest) || 0)}`;
  const nodes = bars.map((row) =>
    element(`div.bar.${table.isOutlier(row) ? "outlier" : "usual"}`, {
      title: `${table.names.text(row)}: ${durations.text(row)}`,
      style: share(durations.number(row)),
      onclick: () => app.reveal("steps", row),
    }));
  const median = table.totals.find(({ key }) => key === "median_ns");
  const aside = [
    median && `median ${median.text}, `,
    `longest ${durations.text(longest)}`,
    bars.some((row) => table.isOutlier(row)) && element("span.legend.outlier", {}, "Outlier"),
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
