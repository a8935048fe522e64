// Puts the page together, and gives the keys their actions.

import { actions, designActions } from "./actions.js";
import { moveCursor, renderDesigns } from "./designs.js";
import { renderGrid } from "./grid.js";
import { renderInspector } from "./inspector.js";
import { renderPhotos } from "./photos.js";
import { cancelDrag, isDragging, nudge } from "./pointer.js";
import { events, follow, history, roleOf, sheet, status } from "./sheet.js";
import { renderStage } from "./stage.js";
import { byId, plural, rowsHere, selection, showCrops, view, wallHere } from "./view.js";

const KEYS = {
  enter: "keep", a: "accept", d: "drop", delete: "drop", w: "acceptWall", "shift+w": "dropWall", g: "acceptDesign", "shift+g": "dropDesign",
  1: "train", 2: "validation", 3: "test", 4: "reference",
  arrowup: "previous", arrowdown: "next", arrowleft: "previousTile", arrowright: "nextTile", "ctrl+a": "all", escape: "none",
  v: "page", p: "proposals", s: "like", j: "merge", "shift+j": "split", r: "grid", h: "halve", "shift+h": "double", n: "draw", f: "whole", m: "paint", e: "erase", l: "loupe", "+": "zoomIn", "=": "zoomIn", "-": "zoomOut", 0: "fit",
  "ctrl+z": "undo", "ctrl+shift+z": "redo", "ctrl+y": "redo", "?": "help",
};
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
// A key that is held down, or a double click, must not decide photos unseen.
const ONE_AT_A_TIME = ["keep", "accept", "drop", "whole", "halve", "double"];
const HINTS = {
  select: "Dashed outlines take no part. Drag a selected one, or its corners.",
  draw: "Drag a rectangle, or click four corners in turn. A accepts the new tile.",
  grid: "Drag the grid to shift it, or drag its four corners onto the joints. Esc ends it.",
  paint: "Paint over the losses. Esc ends it.",
};
const button = (name) => document.querySelector(`[data-act=${name}]`);

function renderStatus() {
  byId("saved").textContent = status();
  byId("saved").classList.toggle("trouble", /^(Not|\d)/.test(status()));
  [button("undo").disabled, button("redo").disabled] = [!history.done.length, !history.undone.length];
}

function render() {
  document.body.dataset.page = view.page;
  button("page").firstChild.textContent = view.page === "designs" ? "Photos " : "All designs ";
  if (view.page === "designs") renderDesigns();
  renderPhotos();
  if (view.mode === "paint" && selection().length !== 1) view.mode = "select";
  if (view.mode === "grid" && !wallHere().length) view.mode = "select";
  if (!isDragging()) (renderStage(), renderGrid());
  showCrops(byId("tiles"), rowsHere());
  renderInspector();
  renderStatus();
  const counts = [...Map.groupBy(sheet.rows.values(), roleOf)].map(([role, rows]) => `${rows.length} ${role}`);
  const reviewed = [...sheet.photos.values()].filter((rows) => rows.every((row) => row.reviewed)).length;
  byId("counts").textContent = [`${reviewed} of ${plural(sheet.photos.size, "photo")} reviewed`, ...counts].join(" · ");
  byId("hint").textContent = view.image ? `${view.image.split("/").pop()} · ${HINTS[view.mode]}` : "No photo is listed.";
  [button("grid").hidden, byId("cells").hidden] = [!wallHere().length, view.mode !== "grid"];
  if (view.mode !== "paint") byId("erase").checked = false;
  byId("brush").hidden = view.mode !== "paint";
  for (const scope of document.querySelectorAll(".scope")) scope.textContent = view.selected.size ? plural(view.selected.size, "tile") : "photo";
  for (const mode of ["draw", "paint", "grid"]) button(mode).ariaPressed = String(view.mode === mode);
}

function act(name) {
  byId("alert").hidden = true;
  (view.page === "designs" ? designActions : actions)[name]?.();
}

document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("input[type=text], select, dialog *");
  if (typing && event.key === "Escape") event.target.blur();
  if (typing || event.altKey || (event.key === "Enter" && event.target.matches("button:focus-visible"))) return;
  if (event.key === "Escape" && isDragging()) return cancelDrag();
  if (view.page === "designs" && event.key in ARROWS) return event.preventDefault(), moveCursor(...ARROWS[event.key], event);
  if (event.shiftKey && event.key in ARROWS) return event.preventDefault(), nudge(...ARROWS[event.key]);
  const shift = event.shiftKey && /^[a-z]$/i.test(event.key);
  const name = KEYS[`${event.ctrlKey || event.metaKey ? "ctrl+" : ""}${shift ? "shift+" : ""}${event.key.toLowerCase()}`];
  if (!name || (event.repeat && ONE_AT_A_TIME.includes(name))) return;
  event.preventDefault();
  act(name);
});
document.addEventListener("click", (event) => {
  const clicked = event.target.closest("button");
  // Else Enter would press it again.
  if (event.detail) clicked?.blur();
  if (clicked?.dataset.act && !(event.detail > 1 && ONE_AT_A_TIME.includes(clicked.dataset.act))) act(clicked.dataset.act);
});
events.addEventListener("change", render);
events.addEventListener("status", renderStatus);
events.addEventListener("alert", ({ detail }) => Object.assign(byId("alert"), { textContent: detail, hidden: false }));
follow();
