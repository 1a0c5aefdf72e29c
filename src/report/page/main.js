// The frame of the page: its header, the keys, and the view that the address names.

const KEY_HELP = [
  ["/", "Search"],
  ["↓ ↑  j k", "Move in the table"],
  ["Enter", "Open"],
  ["1 … 7", "Sort by that column"],
  ["] [", "Next and previous function"],
  ["h", "Next hot spot in a function"],
  ["Esc", "Back to the table"],
  ["i", "The merge's inputs"],
  ["t", "Light or dark"],
  ["?", "This list"],
];

function switchTheme() {
  const {style} = document.documentElement;
  const isDark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

/** @param {HTMLElement[]} tabs @param {HTMLDialogElement} help */
function makeHeader(tabs, help) {
  const files = profiles.flatMap(({path, kind}, side) => [
    side > 0 && make("span", "muted", "→"),
    having(make("span", "path", path), {title: path}),
    make("span", "badge", kind),
  ]);
  const others = summary.metrics.filter((metric) => metric !== summary.old.metric);
  const hint =
    others.length > 0 &&
    having(make("span", "muted path", `--metric can also show ${others.join(", ")}`), {
      title: others.join("\n"),
    });
  const tools = [button("Theme", switchTheme), button("Keys", () => help.showModal())];
  return make(
    "header",
    "",
    make("b", "brand", "profmill"),
    make("div", "files", ...files, hint),
    make("nav", "", ...tabs),
    make("div", "choices", ...tools),
  );
}

function start() {
  const table = new FunctionTable();
  const home = overview(table);
  const hasLedger = ledgers.some(Boolean);
  const tabs = [having(make("a", "", `${capital(summary.noun)}s`), {href: "#"})];
  if (hasLedger) tabs.push(ledgerTab());
  const help = make(
    "dialog",
    "",
    make("h1", "", "Keys"),
    make(
      "dl",
      "",
      ...KEY_HELP.flatMap(([keys, what]) => [make("dt", "", keys), make("dd", "", what)]),
    ),
  );
  help.addEventListener("click", () => help.close());
  document.body.append(makeHeader(tabs, help), help, home.element);

  let view = home;
  /** @param {URLSearchParams} link @returns {View} */
  const viewFor = (link) => {
    if (link.has("inputs") && hasLedger) return ledgerView();
    if (!link.has("f")) return home;
    const id = linkedFunction(link);
    if (id >= 0) return functionView(id, table);
    return {
      element: make(
        "main",
        "",
        make("p", "empty", `This report has no ${summary.noun} named ${link.get("f")}.`),
      ),
      title: "Not found",
    };
  };
  const route = () => {
    const link = new URLSearchParams(location.hash.slice(1));
    if (view !== home) view.element.remove();
    view = viewFor(link);
    home.element.hidden = view !== home;
    if (view !== home) document.body.append(view.element);
    tabs.forEach((tab, i) => (tab.ariaCurrent = i === Number(link.has("inputs")) ? "page" : null));
    document.title = [view.title, profiles.map(({path}) => path).join(" → ")]
      .filter(Boolean)
      .join(" · ");
    /** @type {HTMLElement | null} */ (view.element.querySelector(".scroller"))?.focus({
      preventScroll: true,
    });
    view.shown?.();
  };
  /** @param {string} hash */
  const go = (hash) => {
    if (location.hash !== hash) history.pushState(null, "", hash || "#");
    route();
  };

  /** @type {Record<string, () => void>} */
  const keys = {
    "/": () => {
      if (view !== home) go("");
      table.search.select();
    },
    Escape: () => go(""),
    i: () => hasLedger && go("#inputs"),
    t: switchTheme,
    "?": () => help.showModal(),
  };
  addEventListener("hashchange", route);
  addEventListener("keydown", (event) => {
    const isTyping =
      event.target === table.search && !/^(Arrow(Up|Down)|Page|Enter|Escape)/.test(event.key);
    const isPressing =
      event.key === "Enter" && event.target instanceof Element && event.target.matches("a, button");
    const action = view.keys?.[event.key] ?? keys[event.key];
    if (
      !action ||
      isTyping ||
      isPressing ||
      help.open ||
      event.ctrlKey ||
      event.metaKey ||
      event.altKey
    )
      return;
    event.preventDefault();
    action();
  });
  route();
}

start();
