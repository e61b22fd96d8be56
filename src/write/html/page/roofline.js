// The roofline plot: each operator's FLOP/s against its FLOPs for a byte, under the device's peaks.

const ROOFLINE_POINTS = 200;
const PLOT = { height: 290, left: 46, right: 14, top: 20, bottom: 36 };

// Reaches a little beyond the values, and is laid out from one position to another.
function logAxis(values, fromPx, toPx) {
  const low = Math.log10(Math.min(...values)) - 0.25;
  const high = Math.log10(Math.max(...values)) + 0.25;
  const multiples = high - low < 2.5 ? [1, 2, 5] : [1];
  const ticks = [];
  for (let power = Math.floor(low); power <= high; power += Math.ceil((high - low) / 7))
    ticks.push(...multiples.map((times) => Number(`${times}e${power}`)));
  const [least, most] = [10 ** low, 10 ** high];
  const place = (value) => fromPx + ((toPx - fromPx) * (Math.log10(value) - low)) / (high - low);
  return { least, most, place, ticks: ticks.filter((tick) => tick >= least && tick <= most) };
}

// 2e13 is "20T".
function tickLabel(value) {
  const step = clamp(Math.floor(Math.log10(value) / 3 + 0.001), 0, 6);
  return value / 1000 ** step + ["", "k", "M", "G", "T", "P", "E"][step];
}

function plotFrame(x, y) {
  const [left, right] = [x.place(x.least), x.place(x.most)];
  const [bottom, top] = [y.place(y.least), y.place(y.most)];
  const text = (px, py, anchor, words) =>
    shape("text", { x: px, y: py, "text-anchor": anchor }, words);
  const rule = (d) => shape("path", { class: "rule", d });
  return [
    ...x.ticks.map((tick) => [
      rule(`M${x.place(tick)} ${top}V${bottom}`),
      text(x.place(tick), bottom + 15, "middle", tickLabel(tick))]),
    ...y.ticks.map((tick) => [
      rule(`M${left} ${y.place(tick)}H${right}`),
      text(left - 6, y.place(tick) + 4, "end", tickLabel(tick))]),
    text(0, 10, "start", "FLOP/s"),
    text((left + right) / 2, bottom + 32, "middle", "FLOPs for each byte read or written"),
  ];
}

// Rises with the memory's bandwidth until it meets the peak of one type of number.
function roof(x, y, bytesPerSecond, peak, label) {
  const start = bytesPerSecond ? Math.max(x.least, y.least / bytesPerSecond) : x.least;
  const corners = bytesPerSecond
    ? [[start, start * bytesPerSecond], [peak / bytesPerSecond, peak]]
    : [[start, peak]];
  const points = [...corners, [x.most, peak]].map(([px, py]) => `${x.place(px)},${y.place(py)}`);
  return [
    shape("polyline", { class: "roof", points: points.join(" ") }),
    shape("text", { x: x.place(x.most) - 3, y: y.place(peak) - 4, "text-anchor": "end" }, label),
  ];
}

function rooflineCard(table) {
  if (!table) return null;
  const [flops, bytes, rates, times] =
    ["operator_flops", "operator_bytes", "operator_flops_per_second", "time_ns"]
      .map((key) => table.column(key).numbers());
  const known = Array.from(rates.keys()).filter((row) => bytes[row] > 0 && rates[row] > 0 &&
    Number.isFinite(rates[row] + bytes[row]));
  const rows = known.slice(0, ROOFLINE_POINTS); // the longest come first, so they lie underneath
  if (!rows.length) return null;
  const { device, gigabytes, teraflops } = reportBlock("roofs");
  const bandwidth = gigabytes * 1e9;
  const peaks = [...new Set(Object.values(teraflops))];
  const ridges = bandwidth ? peaks.map((peak) => (peak * 1e12) / bandwidth) : [];
  const intensity = (row) => flops[row] / bytes[row];
  const width = clamp(innerWidth - 60, 300, 580);
  const x = logAxis([...rows.map(intensity), ...ridges], PLOT.left, width - PLOT.right);
  const y = logAxis([...rows.map((row) => rates[row]), ...peaks.map((peak) => peak * 1e12)],
    PLOT.height - PLOT.bottom, PLOT.top);
  const roofs = peaks.map((peak) => {
    const types = Object.keys(teraflops).filter((type) => teraflops[type] === peak);
    return roof(x, y, bandwidth, peak * 1e12, `${peak} TFLOP/s in ${types.join(", ")}`);
  });
  const points = rows.map((row) => {
    const figures = table.columns.slice(1).filter((column) => column.has(row))
      .map((column) => `\n${column.heading}: ${column.text(row)}`);
    const place = { cx: x.place(intensity(row)), cy: y.place(rates[row]) };
    const r = 3 + 8 * Math.sqrt(times[row] / times[rows[0]]);
    return shape("circle", { ...place, r, onclick: () => app.reveal("roofline", row) },
      shape("title", {}, table.label(row) + figures.join("")));
  });
  const tone = tableOf("kernels") ? "device" : "cpu";
  const box = { class: `plot ${tone}`, viewBox: `0 0 ${width} ${PLOT.height}`, role: "img" };
  const aside = peaks.length
    ? `${device}${bandwidth ? `, ${gigabytes} GB/s` : ""}`
    : "no peak is known: give --peak";
  const rest = table.rows - rows.length;
  return card("Roofline", aside,
    shape("svg", { ...box, "aria-label": "Roofline plot" }, plotFrame(x, y), roofs, points),
    element("p.muted", {}, "A point is an operator with one set of shapes; larger took longer.",
      rest > 0 && ` ${grouped(rest)} more, short or of unknown size, are in the Roofline tab.`));
}
