const filters = document.querySelector(".filters");
const dialog = document.querySelector("dialog");
const details = JSON.parse(document.getElementById("details").textContent);
const ROWS_PER_CLICK = 14;
let current = null;

// Fills `target` with copies of the tile's picture, laid as the chosen view says.
function lay(target, tile) {
  const gallery = tile.closest(".gallery");
  const view = gallery ? filters.view.value : "single";
  const turns = view === "wall" ? JSON.parse(gallery.dataset.wall) : null;
  const across = view === "repeat" ? 2 : turns ? 4 : 1;
  const copies = Array.from({ length: across * across }, (_, at) => {
    const copy = tile.querySelector("img").cloneNode();
    copy.style.transform = turns ? turns[(Math.floor(at / across) % 2) * 2 + (at % 2)] : "";
    return copy;
  });
  target.style.setProperty("--across", across);
  target.replaceChildren(...copies);
}

function refresh() {
  const shown = new Set(new FormData(filters).getAll("shown"));
  for (const gallery of document.querySelectorAll(".gallery")) {
    gallery.hidden = ["task", "reference"].some((key) => filters[key].value && filters[key].value !== gallery.dataset[key]);
    for (const cell of gallery.querySelectorAll("[data-method]")) cell.hidden = !shown.has(cell.dataset.method);
    for (const tile of gallery.querySelectorAll(".row:not([hidden]) .tile")) lay(tile, tile);
  }
}

// The address holds the filters, so that Back and a bookmark keep them.
function remember() {
  history.replaceState(null, "", `?${new URLSearchParams(new FormData(filters))}${location.hash}`);
}

function recall() {
  const given = new URLSearchParams(location.search);
  if (!given.has("view")) return;
  for (const field of filters.elements) {
    if (field.type === "checkbox") field.checked = given.getAll("shown").includes(field.value);
    else field.value = given.get(field.name) ?? "";
  }
  refresh();
}

function element(name, text) {
  return Object.assign(document.createElement(name), { textContent: text });
}

function show(tile) {
  current = tile;
  document.getElementById("shown-name").textContent = tile.dataset.label;
  document.getElementById("shown-credit").textContent = tile.closest("section").querySelector(".credit")?.textContent ?? "";
  const rows = [...(tile.closest(".gallery")?.querySelectorAll(".images") ?? [])];
  const sample = `sample ${rows.indexOf(tile.parentElement) + 1} of ${rows.length}`;
  document.getElementById("shown-place").textContent = rows.length ? `${filters.view.selectedOptions[0].text} · ${sample}` : "";
  lay(dialog.querySelector(".stage"), tile);
  const values = details.values[tile.dataset.index] ?? [];
  const entries = values.flatMap((value, at) => (value ? [element("dt", details.names[at]), element("dd", value)] : []));
  dialog.querySelector("dl").replaceChildren(...entries);
  if (!dialog.open) dialog.showModal();
}

function press(key) {
  const line = current.closest(".row, .strip");
  const tilesOf = (parent) => [...(parent?.querySelectorAll(".tile:not([hidden])") ?? [])];
  const column = tilesOf(line).indexOf(current);
  if (key === "Escape") return dialog.close();
  if (key === "v") {
    filters.view.selectedIndex = (filters.view.selectedIndex + 1) % filters.view.length;
    remember();
    refresh();
  }
  const next = {
    ArrowLeft: tilesOf(line)[column - 1],
    ArrowRight: tilesOf(line)[column + 1],
    ArrowUp: tilesOf(line.previousElementSibling)[column],
    ArrowDown: tilesOf(line.nextElementSibling)[column],
  }[key];
  show(next ?? current);
}

filters.addEventListener("change", () => (remember(), refresh()));
addEventListener("pageshow", recall);
document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (event.target === dialog) dialog.close();
  else if (button?.matches(".tile")) show(button);
  else if (button?.dataset.key) press(button.dataset.key);
  else if (button?.matches(".more")) {
    const waiting = [...button.parentElement.querySelectorAll(".row[hidden]")];
    for (const row of waiting.slice(0, ROWS_PER_CLICK)) row.hidden = false;
    button.hidden = waiting.length <= ROWS_PER_CLICK;
    refresh();
  }
});
dialog.addEventListener("keydown", (event) => {
  if (event.key.startsWith("Arrow") || event.key === "v") {
    event.preventDefault();
    press(event.key);
  }
});
