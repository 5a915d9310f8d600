// Searches, sorts and pages the table of columns. Without scripts the whole table simply shows.
const FIRST_PAGE = 100, NEXT_PAGE = 500, MOST_PRINTED = 1000;
const [table, search, reason, more, shown] =
  ["columns", "search", "reason", "more", "shown"].map(id => document.getElementById(id));
const headers = [...table.tHead.rows[0].cells];
const original = [...table.tBodies[0].rows].map(element => {
  const cells = [...element.cells].map(cell => cell.textContent);
  return {element, cells, name: cells[1].toLowerCase(), text: cells.join("\n").toLowerCase()};
});
const collator = new Intl.Collator(undefined, {numeric: true});
let rows = original, limit = FIRST_PAGE;

function show(most = limit) {
  const wanted = search.value.trim().toLowerCase();
  const found = rows.filter(
    row => row.text.includes(wanted) && (!reason.value || row.cells[3] === reason.value));
  const fit = row => row.cells[1] === search.value ? 0 : row.name === wanted ? 1
    : row.name.includes(wanted) ? 2 : 3;
  if (wanted) found.sort((first, second) => fit(first) - fit(second));
  const visible = found.slice(0, most);
  table.tBodies[0].replaceChildren(...visible.map(row => row.element));
  const [part, whole] = [visible, found].map(list => list.length.toLocaleString("en"));
  shown.textContent = found.length ? `Showing ${part} of ${whole}.` : "No column matches.";
  more.hidden = visible.length === found.length;
}

function sortBy(header) {
  const place = header.cellIndex, numeric = "numeric" in header.dataset;
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  for (const other of headers) other.ariaSort = null;
  header.ariaSort = sign > 0 ? "ascending" : "descending";
  const number = text => Number(text.replaceAll(",", "").replace("inf", "Infinity"));
  rows = [...original].sort((first, second) => {
    const a = first.cells[place], b = second.cells[place];
    if (!a || !b) return !a - !b;  // empty cells go last, either way
    return sign * (numeric ? number(a) - number(b) : collator.compare(a, b));
  });
  show();
}

for (const header of headers) header.addEventListener("click", () => sortBy(header));
for (const input of [search, reason]) input.addEventListener("input", () => show(limit = FIRST_PAGE));
more.addEventListener("click", () => show(limit += NEXT_PAGE));
addEventListener("beforeprint", () => show(rows.length <= MOST_PRINTED ? rows.length : limit));
addEventListener("afterprint", () => show());
search.parentElement.hidden = false;
show();
