// Memory over time: for each process and kind of memory, the bytes held since the profile began.

const MEMORY_CURVES = 8;

// A slice of time is drawn at its highest level, so that no spike is lost.
function memoryCurve({ slices }, sliceCount) {
  const top = Math.max(1, ...slices.map(([, highest]) => highest));
  const bottom = Math.min(0, ...slices.map(([, , last]) => last));
  const y = (bytes) => (100 * (top - bytes)) / (top - bottom);
  const outline = slices.map(([slice, highest, last]) =>
    `H${slice}V${y(highest)}H${slice + 1}V${y(last)}`);
  const box = { class: "curve", viewBox: `0 0 ${sliceCount} 100`, preserveAspectRatio: "none" };
  return shape("svg", { ...box, role: "img", "aria-label": "Bytes held over time" },
    shape("path", { d: `M0 ${y(0)}${outline.join("")}H${sliceCount}V${y(0)}z` }));
}

function memoryCard(memory) {
  if (!memory) return null;
  const { curves, sliceCount, start, end } = memory;
  const shown = curves.sort((a, b) => b.peak - a.peak).slice(0, MEMORY_CURVES);
  const rows = shown.map((curve) => {
    const process = wholeText(curve.process);
    return element(`div.strip.${curve.onDevice ? "device" : "cpu"}`, {},
      element("div", {},
        element("div", {}, curve.onDevice ? "CUDA memory" : "CPU memory"),
        report.processes > 1 && element("div.name.muted", { title: process }, process),
        element("div.muted", {}, `peak ${formatBytes(BigInt(curve.peak))}`)),
      memoryCurve(curve, sliceCount));
  });
  const ticks = [0, 1, 2, 3, 4].map((quarter) =>
    element("span", {}, formatNs(start + ((end - start) * quarter) / 4)));
  const rest = curves.length - shown.length;
  const node = card("Memory over time", "allocated less freed since the profile began",
    element("div.strips", {}, rows),
    element("div.strip", {}, element("div"), element("div.axis", {}, ticks)),
    rest > 0 && element("p.muted", {}, `${counted(rest, "curve")} with lower peaks left out.`));
  node.classList.add("memory");
  return node;
}
