// What the keys and buttons do to the sheet.

import { doubleCells, halveCells } from "./grid.js";
import { changeOf, edit, isUsed, redo, sheet, sideOf, taking, tell, undo } from "./sheet.js";
import { fit, stage, zoom } from "./stage.js";
import { byId, goTo, rowsHere, selection, show, view, wallHere } from "./view.js";

const HELD = ["validation", "test", "reference"];
const OF_THE_PHOTO = ["domain", "credit", "license", "source"];
// `was` holds the role of a tile that is set aside, where that is not the usual one.
const inUse = (row) => (isUsed(row) ? row.role : HELD.includes(row.was) ? row.was : sideOf(row));
// A wall's spare copies come into use only when they are selected.
const accepted = (row) => (row.role === "spare" || (row.role === "dropped" && row.was === "spare") ? "spare" : inUse(row));
const dropped = () => "dropped";
const ofDesigns = (rows) => {
  const designs = new Set(rows.map((row) => row.design));
  return [...sheet.rows.values()].filter((row) => designs.has(row.design));
};

function decide(rows, roleFor) {
  edit(rows.map((row) => changeOf(row, { ...taking(row, roleFor(row)), reviewed: "yes" })));
}

function step(by) {
  goTo(view.listed[view.listed.indexOf(view.image) + by]);
}

function decideHere(roleFor) {
  if (view.selected.size) return decide(selection(), roleFor);
  decide(rowsHere(), roleFor);
  step(1);
}

// A design is on one side of the split, so its other tiles follow.
export function setRole(rows, role) {
  const chosen = new Set(rows.map((row) => row.id));
  const side = role === "reference" ? "test" : role;
  const follows = (row) => isUsed({ role }) && isUsed(row) && !(row.role === "reference" && side === "test");
  edit(ofDesigns(rows).map((row) => (chosen.has(row.id) ? changeOf(row, taking(row, role)) : follows(row) && changeOf(row, { role: side }))));
}

export function addTile(corners) {
  const [first] = rowsHere();
  const stem = view.image.split("/").pop().replace(/\.[^.]*$/, "").replace(/^\.+/, "").slice(0, 30);
  // Random, so that two tabs do not choose the same.
  const id = `${stem}-${crypto.getRandomValues(new Uint16Array(1))[0].toString(36)}`;
  const shared = Object.fromEntries(OF_THE_PHOTO.map((name) => [name, first[name]]));
  edit([{ id, before: null, after: { image: view.image, corners, design: id, role: "review", found: "drawn", motif: "unknown", ...shared } }]);
  goTo(view.image, [id]);
}

function stepTile(by) {
  const rows = rowsHere();
  const at = rows.findIndex((row) => view.selected.has(row.id));
  if (rows.length) goTo(view.image, [rows.at(at < 0 ? Math.min(by, 0) : (at + by) % rows.length).id]);
  byId("tiles").querySelector(".selected")?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function showChanged(changes) {
  const row = changes.map((change) => sheet.rows.get(change.id)).find(Boolean);
  if (row && !changes.some((change) => sheet.rows.get(change.id)?.image === view.image)) goTo(row.image);
}

// With one tile in the photo, there is no need to select it.
function chosen() {
  const used = rowsHere().filter(isUsed);
  const rows = view.selected.size ? selection() : used.length === 1 ? used : rowsHere().length === 1 ? rowsHere() : [];
  if (!rows.length) tell("Select a tile first.");
  return rows;
}

export const actions = {
  keep() {
    decide(rowsHere(), (row) => (row.role !== "review" ? row.role : row.found === "drawn" ? accepted(row) : "dropped"));
    step(1);
  },
  accept: () => decideHere(view.selected.size ? inUse : accepted),
  drop: () => decideHere(dropped),
  acceptWall: () => decide(wallHere(), accepted),
  dropWall: () => decide(wallHere(), dropped),
  acceptDesign: () => decide(ofDesigns(chosen()), accepted),
  dropDesign: () => decide(ofDesigns(chosen()), dropped),
  train: () => setRole(chosen(), "train"),
  validation: () => setRole(chosen(), "validation"),
  test: () => setRole(chosen(), "test"),
  reference: () => setRole(chosen(), "reference"),
  previous: () => step(-1),
  next: () => step(1),
  previousTile: () => stepTile(-1),
  nextTile: () => stepTile(1),
  all: () => show({ selected: new Set(rowsHere().map((row) => row.id)) }),
  none: () => show(view.mode === "select" ? { selected: new Set() } : { mode: "select" }),
  draw: () => view.image && show({ mode: view.mode === "draw" ? "select" : "draw" }),
  whole: () => view.image && addTile("whole"),
  grid() {
    if (wallHere().length) show({ selected: new Set(), mode: view.mode === "grid" ? "select" : "grid" });
    else tell("No wall was found in this photo.");
  },
  halve: halveCells,
  double: doubleCells,
  paint() {
    // A wall has one mask, which any of its cells that is in use can carry.
    const cells = view.selected.size ? [] : wallHere().filter(isUsed);
    const [row] = cells.length ? [cells.find((one) => one.mask) ?? cells[0]] : chosen();
    if (row) show({ image: row.image, selected: new Set([row.id]), mode: view.mode === "paint" ? "select" : "paint" });
  },
  erase: () => byId("erase").click(),
  loupe: () => (stage.loupe = !stage.loupe),
  zoomIn: () => zoom(1.5),
  zoomOut: () => zoom(1 / 1.5),
  fit,
  undo: () => showChanged(undo()),
  redo: () => showChanged(redo()),
  help: () => document.querySelector("dialog").showModal(),
};
