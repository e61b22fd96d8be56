// Building elements. Text only ever becomes a text node, so no name can turn into markup.

function fill(node, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (value === undefined) continue;
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else node.setAttribute(key, value);
  }
  node.append(...children.flat(2).filter(Boolean));
  return node;
}

// `selector` is a tag with any classes, as in "div.row.head". Children that are falsy are left out.
function element(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.className = classes.filter(Boolean).join(" ");
  return fill(node, attributes, children);
}

function shape(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function button(label, onclick) {
  return element("button", { onclick }, label);
}

function keyHints(hints) {
  const items = Object.entries(hints).map(([key, meaning]) => [element("kbd", {}, key), meaning]);
  return element("span.keys", {}, items);
}

// Calls actions[key] for keys pressed on the node itself. Browser shortcuts are left alone.
function onKeys(node, actions) {
  node.addEventListener("keydown", (event) => {
    const action = actions[event.key];
    if (!action || event.target !== node || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
}

function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}
