// Starts a profile's page: which tabs and flame graphs it has.

// The trees of samples beside the scopes have no tab. They only feed flame graphs.
const SAMPLED_GRAPHS = { functions: "sampled CPU time", waits: "wait time" };

function reportGraphs() {
  const tree = tableOf("tree");
  const ofTime = tree.column("self_cpu_ns");
  const heap = ofTime ? tableOf("allocations-tree") : tree;
  const own = [
    ofTime && new Frames(tree, tree.ofWaits ? "wait time" : "CPU time").weigh("cpu"),
    ofTime && !report.ofSamples && new Frames(tree, "device time").weigh("device"),
  ];
  if (report.deviceFirst) own.reverse();
  const sampled = Object.entries(SAMPLED_GRAPHS).map(([view, name]) =>
    tableOf(`${view}-tree`) && new Frames(tableOf(`${view}-tree`), name).weigh("cpu"));
  const bytes = heap && new Frames(heap).weighBytes();
  return (ofTime ? [...own, ...sampled, bytes] : [bytes, ...sampled])
    .filter((graph) => graph && graph.whole > 0);
}

// What Enter does on a row of that table.
function rowAction(table, graphs) {
  const { view } = table;
  if (view === "tree" && graphs.length)
    return { hint: "flame graph", go: (row) => app.reveal("flame", row) };
  if (["ops", "kernels", "roofline"].includes(view))
    return { hint: "call paths", go: (row) => app.show("tree", table.names.text(row)).focus() };
  const graph = graphs.find((other) => other.table.view === `${view}-tree`);
  const mark = (row) => {
    app.reveal("flame", ALL, graph);
    app.show("flame", table.names.text(row));
  };
  return graph && { hint: "flame graph", go: mark };
}

function startReport() {
  const graphs = reportGraphs();
  const names = ["summary", ...report.views.filter((view) => !view.endsWith("-tree"))];
  const charts = [graphs.length > 0 && "flame", blockNames("report").includes("timeline") && "timeline"];
  names.splice(names.indexOf("tree") + 1, 0, ...charts.filter(Boolean));
  const makePanel = (name) => {
    if (name === "summary") return reportSummary(graphs);
    if (name === "flame") return new Flame(graphs);
    if (name === "timeline") return new Timeline();
    return new Grid(tableOf(name), rowAction(tableOf(name), graphs));
  };
  const processes = report.processes > 1 && `${grouped(report.processes)} processes`;
  const title = [report.program, processes].filter(Boolean).join(", ");
  startPage(title, names, makePanel, report.view === "ops" ? "summary" : report.view);
}

startReport();
