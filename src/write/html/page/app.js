// The frame of every page: tabs, the search box, the theme and the keys that work everywhere.

const TAB_NAMES = { ops: "Table", diff: "Table", flame: "Flame graph", gpu: "GPU" };

function warningLink() {
  const { length } = report.warnings;
  const onclick = () => app.show("summary").focus();
  return length > 0 && element("button.alert", { onclick }, counted(length, "warning"));
}

class App {
  // `names` are those of the tabs. makePanel(name) gives {node, focus(), search?(query)}.
  constructor(names, makePanel) {
    Object.assign(this, { names, makePanel });
    this.panels = new Map(); // each is made when it is first shown
    this.searchBox = document.getElementById("search");
    this.tabs = this.names.map((name, at) => this.makeTab(name, at));
    document.getElementById("tabs").append(...this.tabs);
    this.listen();
  }

  makeTab(name, at) {
    const label = TAB_NAMES[name] ?? capitalised(name);
    const onclick = () => this.show(name).focus();
    const title = at < 9 ? `Key ${at + 1}` : undefined;
    const tab = element("button", { role: "tab", id: `tab-${name}`, title, onclick }, label);
    const step = (by) => () => {
      const to = (at + by + this.names.length) % this.names.length;
      this.show(this.names[to]);
      this.tabs[to].focus();
    };
    onKeys(tab, { ArrowLeft: step(-1), ArrowRight: step(1) });
    return tab;
  }

  show(name, query = this.searchBox.value) {
    if (query !== this.searchBox.value) this.searchBox.value = query;
    if (!this.panels.has(name)) {
      const panel = this.makePanel(name);
      this.panels.set(name, panel);
      fill(panel.node, { role: "tabpanel", "aria-labelledby": `tab-${name}` }, []);
      document.getElementById("main").append(panel.node);
    }
    this.shown = name;
    for (const [other, panel] of this.panels) panel.node.hidden = other !== name;
    this.tabs.forEach((tab, at) => {
      const selected = this.names[at] === name;
      fill(tab, { "aria-selected": selected, tabindex: selected ? 0 : -1 }, []);
    });
    const panel = this.panels.get(name);
    panel.search?.(query.toLowerCase());
    return panel;
  }

  reveal(name, row, graph) {
    const panel = this.show(name, "");
    panel.reveal(row, graph);
    panel.focus();
  }

  listen() {
    const { searchBox } = this;
    const searchable = () => (this.shown === "summary" ? this.names[1] : this.shown);
    searchBox.addEventListener("input", () => this.show(searchable()));
    const leave = () => this.show(this.shown).focus();
    onKeys(searchBox, { Enter: leave, ArrowDown: leave });
    addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.key === "Escape") this.show(this.shown, "").focus();
      else if (event.target === searchBox) return;
      else if (event.key === "/") searchBox.select();
      else if (event.key === "t") switchTheme();
      else if (this.names[event.key - 1]) this.show(this.names[event.key - 1]).focus();
      else return;
      event.preventDefault();
    });
  }
}

function switchTheme() {
  const { dataset } = document.documentElement;
  dataset.theme = dataset.theme === "dark" ? "light" : "dark";
}

const darkPreferred = matchMedia("(prefers-color-scheme: dark)");
darkPreferred.onchange = () => {
  document.documentElement.dataset.theme = darkPreferred.matches ? "dark" : "light";
};
darkPreferred.onchange();
document.getElementById("theme").addEventListener("click", switchTheme);

let app;

function startPage(title, names, makePanel, first) {
  fill(document.getElementById("title"), { class: "name", title }, [title]);
  if (title) document.title = `${title} – scopetab`;
  app = new App(names, makePanel);
  const panel = app.show(first);
  if (window === window.top) panel.focus(); // in a notebook, the keys stay with the cell
}
