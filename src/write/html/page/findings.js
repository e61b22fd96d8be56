// What `scopetab explain` says: the findings, and where the time of a typical step goes.

// The parts of a step, by their fields, in the order in which they are stacked.
const PART_TONES = {
  compute_ns: "compute",
  communication_ns: "communication",
  copy_ns: "copy",
  input_ns: "input",
  host_ns: "host",
};

function isMostlyCompute(typical) {
  const parts = typical?.parts ?? [];
  const computeNs = parts.find(({ key }) => key === "compute_ns")?.ns ?? 0;
  return 2 * computeNs > parts.reduce((sum, { ns }) => sum + ns, 0);
}

// The first finding's message is the page's headline, so it is not said again.
function findingRow({ code, atStake, whole, message, evidence, advice, options }, at) {
  return element("div.finding", {},
    element("div", {},
      element("h3", {}, `${at + 1}. ${code}`),
      element("p.muted", {}, `${atStake} of ${whole} at stake`)),
    element("div", {},
      at > 0 && element("p", {}, element("b", {}, message)),
      element("p", {}, evidence),
      element("p", {}, element("b", {}, "Try: "), advice),
      element("p.muted", {}, "More: ", element("code", {}, `scopetab report FILE ${options}`))));
}

function typicalRow({ time, steps, parts }) {
  if (parts.every(({ key }) => key === "host_ns")) return null;
  const label = ({ heading, time, share }) => `${heading} ${time} (${share})`;
  const pieces = parts.map((part) =>
    element(`div.${PART_TONES[part.key]}`, { title: label(part), style: `flex: ${part.ns}` }));
  return element("div.typical", {},
    element("div", {},
      element("h3", {}, steps ? "A typical step" : "The whole run"),
      element("p.muted", {}, steps ? `${time}, from ${counted(steps, "step")}` : time)),
    element("div", {},
      element("div.split", {}, pieces),
      element("div.parts", {}, parts.map((part) => legend(PART_TONES[part.key], label(part))))));
}

function findingsCard(findings, typical, notes) {
  const rows = [...findings.map(findingRow), typical && typicalRow(typical)].filter(Boolean);
  return rows.length > 0 &&
    element("div.card.findings", { role: "region", "aria-label": "Findings" }, rows,
      notes.length > 0 && element("p.muted", {}, notes.join(" ")));
}
