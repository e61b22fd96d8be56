// The spread of one row's single calls: as a sparkline in the table, and large in the details.

const BINS_LEAST = 12; // narrower histograms are padded, so that one bin does not fill the box

// As timing_bucket_low_ns: a bucket for each duration under 64 ns, then 32 for each octave.
function bucketLow(bucket) {
  const shift = Math.max(0, (bucket >> 5) - 1);
  return BigInt(bucket - shift * 32) << BigInt(shift);
}

// Reads what put_histogram wrote.
function binsOf(table, row) {
  const line = table.histograms().item(row);
  if (!line) return null;
  const [first, step] = line.split(",").map((part) => parseInt(part, 10));
  const occupied = [];
  for (const [, position, calls] of line.matchAll(/([A-`])(\d*)/g))
    occupied[position.charCodeAt(0) - 65] = Number(calls || 1);
  const counts = Array.from(occupied, (calls) => calls ?? 0);
  if (counts.length >= BINS_LEAST && counts.length % 2) counts.push(0); // an edge in the middle
  const offset = Math.max(0, Math.ceil((BINS_LEAST - counts.length) / 2));
  return {
    counts,
    offset,
    slots: counts.length + 2 * offset,
    most: Math.max(...counts),
    edge: (bin) => bucketLow(first + bin * step),
  };
}

function sparkline(table, row) {
  const bins = binsOf(table, row);
  if (!bins) return null;
  const bars = bins.counts.map((count, bin) => {
    const height = Math.max(1.5, (16 * count) / bins.most);
    return count ? `M${bin + bins.offset} 16v${-height}h0.8v${height}z` : "";
  });
  const box = { class: `spark ${table.tone(row)}`, viewBox: `0 0 ${bins.slots} 16` };
  return shape("svg", { ...box, preserveAspectRatio: "none" }, shape("path", { d: bars.join("") }));
}

function histogram(table, row) {
  const bins = binsOf(table, row);
  if (!bins) return null;
  const { counts, edge, offset, slots } = bins;
  const time = (ns) => formatTime(ns, table.unit);
  const bars = counts.map((count, bin) => {
    const range = `${time(edge(bin))} to ${time(edge(bin + 1) - 1n)}`;
    const attributes = {
      title: `${range}: ${counted(count, "call")}`,
      style: `grid-column: ${bin + offset + 1}; --share: ${count / bins.most}`,
    };
    return element(`div.bar.${count ? "" : "none"}`, attributes);
  });
  const last = edge(counts.length) - 1n;
  const ends = [time(edge(0)), time(last)];
  const ticks = offset ? [ends.join(" to ")] : [ends[0], time(edge(counts.length >> 1)), ends[1]];
  const calls = counted(counts.reduce((sum, count) => sum + count), "call");
  return element(`figure.histogram.${table.tone(row)}`, {},
    element("figcaption.muted", {}, `${calls} by duration, log scale`),
    element("div.bars", { style: `grid-template-columns: repeat(${slots}, 1fr)` }, bars),
    element("div.axis", {}, ticks.map((tick) => element("span", {}, tick))));
}
