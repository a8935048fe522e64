// What the user is looking at. None of it is saved.

import { address, events, roleOf, sheet } from "./sheet.js";

export const view = { page: "photos", image: "", selected: new Set(), mode: "select", listed: [] };
export const byId = (id) => document.getElementById(id);
export const rowsHere = () => sheet.photos.get(view.image) ?? [];
export const wallHere = () => rowsHere().filter((row) => row.found === "wall");
export const selection = () => [...view.selected].map((id) => sheet.rows.get(id)).filter(Boolean);
export const plural = (count, word) => `${count.toLocaleString("en")} ${word}${count === 1 ? "" : "s"}`;

export function show(changes) {
  Object.assign(view, changes);
  events.dispatchEvent(new Event("change"));
}

export function goTo(image, ids = []) {
  if (image) show({ page: "photos", image, selected: new Set(ids), mode: "select" });
}

export function choose(row, adding) {
  if (!adding) return goTo(row.image, [row.id]);
  show({ selected: view.selected.symmetricDifference(new Set([row.id])) });
}

export function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

export function cropAddress(row, side) {
  const cells = ["corners", "symmetry", "laying", "cell"].map((name) => [name, row[name] ?? ""]);
  return address("crop", { file: row.image, ...Object.fromEntries(cells), side });
}

// Leaves the children alone unless `key` is new, so that a click or a scroll outlives a save.
export function fill(parent, key, children) {
  if (parent.dataset.key === JSON.stringify(key)) return;
  parent.dataset.key = JSON.stringify(key);
  parent.replaceChildren(...children());
}

export function showCrops(parent, rows) {
  fill(parent, rows.map((row) => [row.id, cropAddress(row, 96), roleOf(row)]), () =>
    rows.map((row) => {
      const picture = element("img", { loading: "lazy", src: cropAddress(row, 96), alt: "" });
      const onclick = (event) => choose(sheet.rows.get(row.id), event.shiftKey || event.ctrlKey || event.metaKey);
      return element("button", { type: "button", className: `crop ${roleOf(row)}`, title: row.id, onclick }, picture, roleOf(row));
    }),
  );
  rows.forEach((row, at) => parent.children[at].classList.toggle("selected", view.selected.has(row.id)));
}
