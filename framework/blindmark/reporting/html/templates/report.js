"use strict";
// The case table. The page's policy forbids turning strings into markup, so all text enters as text nodes.
(() => {
  const section = document.getElementById("cases");
  if (!section) return;

  const PAGE = 25;
  const BAND_ENDS = 4; // tolerances on each side of the held value
  const { pool, rows: packed } = JSON.parse(document.getElementById("data").textContent);
  const unpack = (part) => (Array.isArray(part) ? part.map(unpack) : pool[part]);
  // The positions are those of Row in table.py. Details stay packed until a case opens.
  const rows = packed.map(([cells, tags, ...details]) => ({ cells: unpack(cells), tags: unpack(tags), details }));

  const [search, clear, previous, next, count, body] = ["#search", "#clear", "#previous", "#next", "#count", "tbody"]
    .map((selector) => section.querySelector(selector));
  const selects = [...section.querySelectorAll("select")];
  const headers = [...section.querySelectorAll("th")];
  let shown = rows;
  let page = 0;
  let sort = null;

  const words = (name) => name.replaceAll("_", " ");
  const fold = (text) => words(text).toLowerCase();
  const number = (n) => n.toLocaleString("en");

  function build(node, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.append(...children.flat().filter(Boolean));
    return node;
  }
  const html = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);
  const svg = (tag, attributes, ...children) =>
    build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

  function link(url) {
    if (!/^https?:\/\/\S+$/i.test(url)) return html("span", {}, url);
    return html("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, url);
  }

  function factList(facts) {
    const pairs = facts.flatMap(([name, fact]) => [html("dt", {}, name), html("dd", {}, fact)]);
    return facts.length && html("dl", { class: "facts" }, pairs);
  }

  function panel([heading, value, quote, url, title, facts]) {
    return html("div", { class: "panel" },
      html("h3", {}, heading),
      html("p", { class: value ? "value" : "value faint" }, value || "No value"),
      quote && html("blockquote", {}, quote),
      url && html("p", { class: "source" }, title && html("span", {}, title), link(url)),
      factList(facts));
  }

  function bandChart(distance) {
    const at = (n) => `${50 + (46 * Math.max(-BAND_ENDS, Math.min(n, BAND_ENDS))) / BAND_ENDS}%`;
    const far = Math.abs(distance) > BAND_ENDS;
    const away = `found, ${number(Math.round(Math.abs(distance)))} tolerances away`;
    const label = !far ? "found" : distance > 0 ? `${away} →` : `← ${away}`;
    const anchor = !far ? "middle" : distance > 0 ? "end" : "start";
    return svg("svg", { class: "band", role: "img", "aria-label": `${Math.abs(distance).toFixed(2)} tolerances off` },
      svg("line", { class: "track", x2: "100%", y1: 28, y2: 28 }),
      svg("rect", { x: at(-1), y: 20, width: `${92 / BAND_ENDS}%`, height: 16, rx: 3 }),
      svg("line", { class: "held", x1: "50%", x2: "50%", y1: 20, y2: 36 }),
      svg("text", { x: "50%", y: 51, "text-anchor": "middle" }, "held, with the allowed band"),
      svg("circle", { cx: at(distance), cy: 28, r: 5 }),
      svg("text", { x: at(distance), y: 13, "text-anchor": anchor }, label));
  }

  function traceStep([tool, asked, served, withheld, failed]) {
    const line = (name, ...content) => html("li", {}, html("span", { class: "faint" }, name), html("span", {}, content));
    const lines = [
      ...withheld.map(([url, rule]) => line("withheld", link(url), " ", html("span", { class: "tag" }, `rule: ${rule}`))),
      ...served.filter((url) => tool !== "fetch" || url !== asked).map((url) => line("served", link(url))),
      failed ? line("failed", failed) : !served.length && !withheld.length && line("nothing"),
    ];
    return html("li", {}, html("b", {}, tool), " ", tool === "fetch" ? link(asked) : asked, html("ul", {}, lines));
  }

  function trace([heading, steps]) {
    const withheld = new Set(steps.flatMap((step) => step[3].map(([url]) => url))).size;
    const summary = `${heading}: ${steps.length} step${steps.length === 1 ? "" : "s"}, ${withheld} withheld`;
    return steps.length && html("details", {}, html("summary", {}, summary), html("ol", {}, steps.map(traceStep)));
  }

  function details(row) {
    const [panels, band, facts, traces] = unpack(row.details);
    return html("tr", { class: "details" }, html("td", { colspan: headers.length },
      html("div", { class: "panels" }, panels.map(panel)),
      band !== null && bandChart(band),
      factList(facts),
      traces.map(trace)));
  }

  function tableRow(row) {
    const contents = row.cells.map(([text, , mark, under]) => [
      mark !== null && html("span", { class: `mark ${["bad", "neither", "good"][mark + 1]}`, "aria-hidden": true }),
      text,
      under && html("small", { class: "faint" }, under),
    ]);
    const opener = html("button", { type: "button", "aria-expanded": false }, contents[0]);
    const cells = contents.slice(1).map((each, at) => html("td", { "data-name": headers[at + 1].textContent }, each));
    const line = html("tr", { class: "case" }, html("th", { scope: "row" }, opener), cells);
    line.addEventListener("click", (event) => {
      // Selecting a value to copy it is no request to open the case.
      if (!opener.contains(event.target) && String(getSelection())) return;
      const open = opener.getAttribute("aria-expanded") === "true";
      opener.setAttribute("aria-expanded", !open);
      if (open) line.nextElementSibling.remove();
      else line.after(details(row));
    });
    return line;
  }

  function draw() {
    const [first, last] = [page * PAGE, Math.min((page + 1) * PAGE, shown.length)];
    body.replaceChildren(...shown.slice(first, last).map(tableRow));
    const among = shown.length < rows.length ? ` that match, among ${number(rows.length)}` : "";
    count.textContent = shown.length
      ? `${number(first + 1)} to ${number(last)} of ${number(shown.length)}${among}`
      : `None of ${number(rows.length)} matches`;
    // A disabled button would drop the keyboard's focus.
    previous.setAttribute("aria-disabled", page === 0);
    next.setAttribute("aria-disabled", last === shown.length);
    previous.hidden = next.hidden = shown.length <= PAGE;
  }

  function searchable(row) {
    const [panels, , facts] = row.details;
    const sides = unpack(panels).map(([, value, quote, url, title, own]) => [value, quote, url, title, own.map((f) => f[1])]);
    const cells = row.cells.map(([text, , , under]) => [text, under]);
    return fold([cells, sides, unpack(facts).map((f) => f[1])].flat(3).join("\n"));
  }

  const collator = new Intl.Collator("en", { numeric: true });
  // In either direction numbers come first, then text, then empty cells.
  const rank = ([text, order]) => (order !== null ? 0 : text ? 1 : 2);
  function compare(one, other) {
    const [a, b] = [one.cells[sort.column], other.cells[sort.column]];
    return rank(a) - rank(b) || sort.sign * (a[1] - b[1] || collator.compare(a[0], b[0]) || collator.compare(a[3], b[3]));
  }

  function refresh() {
    const terms = fold(search.value).split(/\s+/).filter(Boolean);
    const chosen = selects.filter((select) => select.value).map((select) => [select.name, select.value]);
    shown = rows.filter((row) =>
      chosen.every(([name, choice]) => row.tags.some((tag) => tag[0] === name && tag[1] === choice)) &&
      terms.every((term) => (row.text ??= searchable(row)).includes(term)));
    if (sort) shown.sort(compare);
    page = 0;
    draw();
  }

  function choose(choices) {
    search.value = "";
    for (const select of selects) {
      const choice = choices[select.name] ?? "";
      // A choice that no row has must show no rows, not all of them.
      if (![...select.options].some((option) => option.value === choice)) select.add(new Option(words(choice), choice));
      select.value = choice;
      select.parentElement.hidden = select.options.length === 1;
    }
    refresh();
  }

  function turn(button, by) {
    button.addEventListener("click", () => {
      if (button.getAttribute("aria-disabled") === "true") return;
      page += by;
      draw();
      section.scrollIntoView();
    });
  }

  for (const select of selects) {
    const counts = new Map();
    for (const row of rows) {
      for (const [name, choice] of row.tags) if (name === select.name) counts.set(choice, (counts.get(choice) ?? 0) + 1);
    }
    for (const [choice, n] of [...counts].sort((a, b) => b[1] - a[1])) {
      select.add(new Option(`${words(choice)} (${number(n)})`, choice));
    }
    select.addEventListener("change", refresh);
  }
  headers.forEach((header, column) => header.firstElementChild.addEventListener("click", () => {
    // A third press returns to the first order, worst first.
    sort = sort?.column !== column ? { column, sign: 1 } : sort.sign > 0 ? { column, sign: -1 } : null;
    for (const each of headers) each.removeAttribute("aria-sort");
    if (sort) header.setAttribute("aria-sort", sort.sign > 0 ? "ascending" : "descending");
    refresh();
  }));
  for (const each of document.querySelectorAll("[data-only]")) each.addEventListener("click", () => choose(each.dataset));
  search.addEventListener("input", refresh);
  clear.addEventListener("click", () => choose({}));
  turn(previous, -1);
  turn(next, 1);
  choose({});
})();
