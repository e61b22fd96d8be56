// The pane that shows one row whole: its name, its callers, every figure and its histogram.

const CALLERS_SHOWN = 5;

class Details {
  constructor() {
    this.node = element("div.details", { role: "region", "aria-label": "Selected row" });
  }

  show(table, row) {
    this.node.replaceChildren();
    if (!(row >= 0)) return;
    const [first, ...others] = table.columns.filter((column) => !column.hidden);
    const figures = others.filter((column) => column.has(row)).map((column) => {
      const wide = column.type === "text" || column.heading.length > 18 ? "wide" : "";
      const value = element("dd", { title: column.exact(row) }, column.text(row));
      return element(`div.${wide}`, {}, element("dt", {}, column.heading), value);
    });
    const name = first.text(row) + table.tag(row);
    const about = [callers(table, row), element("h2.name", {}, name), element("dl", {}, figures)];
    fill(this.node, {}, [element("div.about", {}, about), histogram(table, row)]);
  }
}

function callers(table, row) {
  const { parent } = table.forest;
  const names = [];
  let above = parent[row];
  for (; above >= 0 && names.length < CALLERS_SHOWN; above = parent[above])
    names.unshift([element("bdi", {}, table.ownName(above)), " › "]);
  if (above >= 0) names.unshift("… › ");
  return names.length > 0 && element("p.name.path", {}, names);
}
