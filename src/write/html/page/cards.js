// The pieces that a summary is made of.

const RANKED_ROWS = 7;
const PREVIEW_LEVELS = 7;

function card(title, aside, ...children) {
  const caption = element("div.caption", {}, element("h2", {}, title), element("div", {}, aside));
  return element("div.card", {}, caption, children);
}

function legend(tone, label) {
  return element(`span.legend.${tone}`, {}, label);
}

// A button with a name on a bar that is `share` of the width, and two figures.
function rankRow({ label, share, tone, figures, onclick }) {
  return element(`button.rank.${tone}`, { onclick },
    element("span.name", { title: label, style: `--share: ${share}` }, label),
    element("span.number", {}, figures[0]),
    element("span.number.muted", {}, figures[1]));
}

// The top of a flame graph. Levels that nearly all the time passes through, such as main, say
// little, so all but the last two are passed over.
function previewCard(frames, aside = "click to zoom") {
  const widthPx = Math.min(innerWidth, 1360) - 74;
  const trunk = [ALL];
  for (let rows; (rows = frames.children(trunk.at(-1))).length > 0; trunk.push(rows[0]))
    if (frames.weight(rows[0]) < 0.9 * frames.whole) break;
  const skipped = Math.max(0, trunk.length - 3);
  const levels = frames.layout(trunk[skipped], widthPx, skipped + PREVIEW_LEVELS + 1);
  const nodes = levels.slice(skipped + 1).flatMap((level, line) =>
    level.map((one) => frames.element(one, line, widthPx)));
  const onclick = (event) => {
    const frame = event.target.closest(".frame");
    if (frame) app.reveal("flame", Number(frame.dataset.row), frames);
  };
  const style = `height: ${(levels.length - skipped - 1) * FRAME_PX}px`;
  const graph = element("div.frames", { onclick, style }, nodes);
  return card(`Call paths by ${frames.name}`, aside, graph);
}

function listCard(title, items) {
  const list = element("ul", {}, items.map((item) => element("li", {}, item)));
  const node = card(title, "", list);
  node.classList.add(title.toLowerCase());
  return items.length > 0 && node;
}

function warningsCard() {
  return listCard("Warnings", report.warnings.map(({ code, count, message }) =>
    [element("b", {}, `${count} × `), message, element("span.muted", {}, ` (${code})`)]));
}

function summaryPanel(...children) {
  const node = element("section.summary", { tabindex: -1 }, element("div.sheet", {}, children));
  return { node, focus: () => node.focus() };
}
