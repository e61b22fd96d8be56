// The costliest modules of a model, as a tree with forward and backward time.

const MODULE_ROWS = 11;

function modulesCard(table) {
  if (!table?.rows) return null;
  const [total, share, ...passes] =
    ["total_ns", "total_percent", "forward_ns", "backward_ns"].map((key) => table.column(key));
  const times = total.numbers();
  // A module includes those under it, so the parent of each of the costliest is among them too.
  const costliest = Array.from(times.keys()).sort((a, b) => times[b] - times[a] || a - b);
  const shown = costliest.slice(0, MODULE_ROWS).sort((a, b) => a - b);
  const rows = shown.map((row) => {
    const pieces = passes.map((pass) => element(`div.${pass.heading.toLowerCase()}`, {
      title: `${pass.heading}: ${pass.text(row)}`,
      style: `width: ${(100 * pass.number(row)) / times[costliest[0]] || 0}%`,
    }));
    const style = `padding-left: ${Math.min(table.forest.depth[row], 8) * 12}px`;
    return element("button.rank.module", { onclick: () => app.reveal("modules", row) },
      element("span.name", { title: table.names.text(row), style }, table.label(row)),
      element("div.split", {}, pieces),
      element("span.number", {}, total.text(row)),
      element("span.number.muted", {}, share.text(row)));
  });
  const aside = [
    shown.length < table.rows && `top ${shown.length} of ${grouped(table.rows)}`,
    ...passes.map(({ heading }) => legend(heading.toLowerCase(), heading)),
  ];
  return card("Modules", aside, rows);
}
