// Sorts tables, and says of each that is too wide that it scrolls.

// The stored value, where a cell's text rounds one.
function sortKey(cell) {
  const text = cell.textContent.trim();
  const leading = cell.firstChild?.textContent.trim() ?? "";
  const number = cell.dataset.value ?? (/^[\d,]+(\.\d+)?$/.test(leading) ? leading.replaceAll(",", "") : NaN);
  return { row: cell.parentNode, text, number: Number(number) };
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const keyed = [...body.rows].map((row) => sortKey(row.cells[heading.cellIndex]));
  keyed.sort((a, b) =>
    isNaN(a.number) - isNaN(b.number) ||
    sign * (a.number - b.number || a.text.localeCompare(b.text, "en", { numeric: true })));
  body.append(...keyed.map((each) => each.row));
}

function setUpTables() {
  const watcher = new ResizeObserver((changes) => requestAnimationFrame(() => {
    const clipped = changes.map(({ target }) => target.scrollWidth > target.clientWidth + 1 || target.scrollHeight > target.clientHeight + 1);
    changes.forEach(({ target }, at) => target.classList.toggle("clipped", clipped[at]));
  }));
  for (const frame of document.querySelectorAll(".scroll")) watcher.observe(frame);
  for (const heading of document.querySelectorAll("table:not(.criteria) thead th")) {
    if (heading.closest("table").tBodies[0].rows.length < 2) continue;
    heading.append(make("button", { type: "button", title: "Sort", onclick: () => sortBy(heading) }, ...heading.childNodes));
  }
}
