// The strip of device activity: for each device and kind of work, how busy each slice of time was.

const WORK_NAMES = { compute: "Compute", communication: "Communication", copy: "Copies" };

function lane(kind, percents) {
  const outline = percents.map((percent, slice) => `V${100 - percent}H${slice + 1}`).join("");
  const box = { class: `lane ${kind}`, viewBox: `0 0 ${percents.length} 100`, role: "img" };
  return shape("svg", { ...box, preserveAspectRatio: "none", "aria-label": WORK_NAMES[kind] },
    shape("title", {}, WORK_NAMES[kind]),
    shape("path", { d: `M0 100${outline}V100z` }));
}

function stripCard(table) {
  const data = reportBlock("strip");
  if (!data || !table) return null;
  const { devices, hidden, length, aligned } = data;
  const unused = Array.from(table.forest.end.keys());
  const rows = devices.map(({ row: fields, lanes }) => {
    const isIts = (row) =>
      Object.entries(fields).every(([key, text]) => table.column(key).text(row) === text);
    const at = unused.findIndex(isIts);
    if (at < 0) return null;
    const [row] = unused.splice(at, 1);
    return element("div.strip", {},
      element("div", {},
        element("div.name", { title: table.names.text(row) }, table.names.text(row)),
        element("div.muted", {}, `${table.column("idle_percent").text(row)} idle`)),
      element("div", {}, Object.entries(lanes).map(([kind, percents]) => lane(kind, percents))));
  });
  const ticks = [0n, 1n, 2n, 3n, 4n].map((quarter) =>
    element("span", {}, quarter ? formatTime((BigInt(length) * quarter) / 4n, table.unit) : "0"));
  const kinds = Object.keys(WORK_NAMES).filter((kind) => devices.some(({ lanes }) => lanes[kind]));
  return card("Device activity", kinds.map((kind) => legend(kind, WORK_NAMES[kind])),
    element("div.strips", {}, rows),
    element("div.strip", {}, element("div"), element("div.axis", {}, ticks)),
    !aligned && element("p.muted", {}, "They ran far apart, so each starts at its first work."),
    hidden > 0 && element("p.muted", {}, `${counted(hidden, "more device")} in the GPU tab.`));
}
