// What the keys and buttons do to the sheet.

import { acceptProposals, chosenDesigns, chosenFaces, selectAll, sortByLikeness } from "./designs.js";
import { doubleCells, halveCells } from "./grid.js";
import { changeOf, edit, events, inUse, isUsed, redo, roleOf, sheet, sideOf, taking, tell, undo } from "./sheet.js";
import { fit, stage, zoom } from "./stage.js";
import { byId, goTo, rowsHere, selection, show, view, wallHere } from "./view.js";

const OF_THE_PHOTO = ["domain", "credit", "license", "source"];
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
  // What was dropped one by one stays dropped.
  const isPartly = rowsHere().some((row) => row.role !== "dropped");
  decide(rowsHere(), (row) => (isPartly && row.role === "dropped" ? row.role : roleFor(row)));
  step(1);
}

// A design is on one side of the split, so its other tiles follow.
export function setRole(rows, role) {
  const chosen = new Set(rows.map((row) => row.id));
  const side = role === "reference" ? "test" : role;
  const follows = (row) => isUsed({ role }) && isUsed(row) && !(row.role === "reference" && side === "test");
  const lost = ofDesigns(rows).find((row) => row.role === "reference" && role !== "reference" && (chosen.has(row.id) || follows(row)));
  if (lost && !chosen.has(lost.id)) return tell(`Not changed: '${lost.id}' of this design is a reference. Give that another role first.`);
  if (lost) tell(`'${lost.id}' is no longer a reference. Ctrl+Z takes that back.`);
  edit(ofDesigns(rows).map((row) => (chosen.has(row.id) ? changeOf(row, taking(row, role)) : follows(row) && changeOf(row, { role: side }))));
}

// The joined design is held out if any of its parts was.
function merge(rows) {
  if (new Set(rows.map((row) => row.design)).size < 2) return tell("Select tiles of two or more designs first.");
  const side = ["test", "validation"].find((one) => rows.some((row) => sideOf(row) === one));
  const role = (row) => (side && isUsed(row) && row.role !== "reference" ? side : row.role);
  edit(ofDesigns(rows).map((row) => changeOf(row, { design: rows[0].design, role: role(row) })));
}

// They stay on their side of the split.
function splitting(groups) {
  const taken = new Set([...sheet.designs.keys()].map((design) => design.toLowerCase()));
  return groups.filter((rows) => rows.length).flatMap((rows) => {
    let design = rows[0].id;
    for (let number = 2; taken.has(design.toLowerCase()); number += 1) design = `${rows[0].id}-${number}`;
    taken.add(design.toLowerCase());
    return rows.map((row) => changeOf(row, { design, role: roleOf(row) }));
  });
}

export const splitOff = (rows) => edit(splitting([rows]));

// Into one design for each photo or, if it has only one, for each tile that is in use.
function partsOf(design) {
  const photos = [...Map.groupBy(sheet.designs.get(design), (row) => row.image).values()];
  return (photos.length > 1 ? photos : photos[0].filter(isUsed).map((row) => [row])).slice(1);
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
  if (view.page === "photos" && row && !changes.some((change) => sheet.rows.get(change.id)?.image === view.image)) goTo(row.image);
}

// With one tile in the photo, there is no need to select it.
function chosen() {
  const used = rowsHere().filter(isUsed);
  const rows = view.selected.size ? selection() : used.length === 1 ? used : rowsHere().length === 1 ? rowsHere() : [];
  if (!rows.length) tell("Select a tile first.");
  return rows;
}

export const actions = {
  page() {
    const [first] = selection();
    if (view.page === "designs") return first ? goTo(first.image, [first.id]) : show({ page: "photos" });
    show({ page: "designs", selected: new Set(), mode: "select" });
    events.dispatchEvent(new Event("designs"));
  },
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
  merge: () => merge(selection()),
  split: () => splitOff(chosen()),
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
  undo: async () => showChanged(await undo()),
  redo: () => showChanged(redo()),
  help: () => document.querySelector("dialog").showModal(),
};

const needingSelection = (act) => () => (view.selected.size ? act() : tell("Select some designs first."));
// In the grid of designs there is no open photo, so only these work.
export const designActions = {
  ...Object.fromEntries(["page", "merge", "undo", "redo", "help", "none"].map((name) => [name, actions[name]])),
  ...Object.fromEntries(["train", "validation", "test"].map((role) => [role, needingSelection(() => setRole(selection(), role))])),
  reference: needingSelection(() => setRole(chosenFaces(), "reference")),
  accept: needingSelection(() => decide(selection(), inUse)),
  drop: needingSelection(() => decide(ofDesigns(selection()), dropped)),
  split: needingSelection(() => edit(splitting(chosenDesigns().flatMap(partsOf)))),
  all: selectAll,
  proposals: acceptProposals,
  like: sortByLikeness,
};
