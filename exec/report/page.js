"use strict";
// The page reads without this script, which adds saving, sorting and filtering.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function offerToSave(figure) {
  const svg = figure.querySelector("svg");
  const experiment = figure.closest("section").querySelector("h2").firstChild.textContent;
  const name = `${experiment} ${svg.getAttribute("aria-label")}`.match(/[\p{L}\p{N}_]+/gu).join("-").slice(0, 80);
  const onclick = () => {
    const text = `<?xml version="1.0" encoding="UTF-8"?>\n${new XMLSerializer().serializeToString(svg)}\n`;
    const href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
    element("a", { href, download: `${name}.svg` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  };
  figure.append(element("button", { type: "button", onclick }, "Save SVG"));
}

// A word may stand anywhere in a line, but n=100 must stand alone, so as not to match n=1000.
function matcher(word) {
  const negated = word.length > 1 && word.startsWith("-");
  const text = negated ? word.slice(1) : word;
  const needle = /.=./.test(text) ? ` ${text} ` : text;
  return (line) => line.includes(needle) !== negated;
}

function enliven(results) {
  const pageSize = 25;
  const { cells, rows } = JSON.parse(results.querySelector("script").textContent);
  const heads = [...results.querySelectorAll("th")];
  const collator = new Intl.Collator("en", { numeric: true });
  let sorted = rows, matching = rows, start = 0, lines;

  const turn = (pages) => () => { start += pages * pageSize; show(); };
  const input = element("input", { type: "search", placeholder: "Filter, as in: n=100 -failed", ariaLabel: "Filter", oninput: filter });
  const status = element("span", { className: "status", role: "status" });
  const previous = element("button", { type: "button", onclick: turn(-1) }, "Previous");
  const next = element("button", { type: "button", onclick: turn(1) }, "Next");
  results.prepend(element("div", { className: "controls" }, input, status, previous, next));

  function show() {
    const page = matching.slice(start, start + pageSize);
    results.querySelector("tbody").replaceChildren(...page.map((row) =>
      element("tr", {}, ...row.map((cell, i) => element("td", { className: heads[i].className }, cells[cell][0])))));
    const count = (n) => n.toLocaleString("en");
    status.textContent = page.length ? `${count(start + 1)}–${count(start + page.length)} of ${count(matching.length)}` : "No line matches";
    previous.hidden = next.hidden = matching.length <= pageSize;
    previous.disabled = start === 0;
    next.disabled = start + pageSize >= matching.length;
  }

  function filter() {
    const tests = (input.value.toLowerCase().match(/\S+/g) ?? []).map(matcher);
    lines ??= new Map(rows.map((row) => [row, ` ${row.map((cell) => cells[cell][0]).join(" ")} `.toLowerCase()]));
    matching = sorted.filter((row) => tests.every((test) => test(lines.get(row))));
    start = 0;
    show();
  }

  // Lines that lack a value come last in either direction.
  function sort(column) {
    const head = heads[column], numeric = head.classList.contains("n");
    const sign = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    heads.forEach((other) => other.removeAttribute("aria-sort"));
    head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const key = (row) => numeric ? cells[row[column]][1] : cells[row[column]][0] || undefined;
    sorted = [...sorted].sort((first, second) => {
      const a = key(first), b = key(second);
      if (a === b) return 0;
      if (a === undefined || b === undefined) return a === undefined ? 1 : -1;
      return sign * (numeric ? a - b : collator.compare(a, b));
    });
    filter();
  }

  heads.forEach((head, i) => head.replaceChildren(element("button", { type: "button", onclick: () => sort(i) }, head.textContent.trim())));
  show();
}

document.querySelectorAll("figure").forEach(offerToSave);
document.querySelectorAll(".results").forEach(enliven);
