// A wall's cells as one grid: moved, halved or doubled in one edit.

import { isConvex, plane, strays, UNIT } from "./perspective.js";
import { changeOf, edit, isUsed, request, taking, tell } from "./sheet.js";
import { cornersOf, cornersText, magnify, preview, showHandles, stage } from "./stage.js";
import { show, view, wallHere } from "./view.js";

const [LEAST_SIDE, MOST_CELLS] = [16, 5000];
// Of the photo's longer side, as `check` allows it.
const OVERSHOOT = 0.01;
// A cell that moves further than this share of its side shows another picture, whose symmetry is detected anew.
const SAME_PICTURE = 0.15;
const BY_WORTH = ["reference", "test", "validation", "train", "spare", "review", "dropped"];
let fitted = { key: "", frame: null };

const keyHere = () => JSON.stringify([view.image, stage.size, wallHere().map((row) => row.corners).sort()]);
const frameHere = () => (fitted.key === keyHere() ? fitted.frame : null);
const isInside = (corners) => corners.flat().every((value, at) => Math.abs(2 * value - stage.size[at % 2]) < stage.size[at % 2] + 2 * OVERSHOOT * Math.max(...stage.size));
const removal = (row) => ({ id: row.id, before: row, after: null });

// The block of cells by whose corners the grid is held, and how many columns and rows that has.
async function fit() {
  const [key, outlines] = [keyHere(), wallHere().map(cornersOf)];
  if (fitted.key !== key) fitted = { key, frame: await request("grid", { outlines, photo: stage.size }) };
}

export function renderGrid() {
  if (view.mode !== "grid" || !stage.size) return;
  showHandles(frameHere()?.corners ?? []);
  if (!frameHere()) fit().then(() => show({}), (error) => tell(`The grid cannot be moved: ${error.message}.`));
}

// A cell that leaves the photo is dropped, and keeps its row.
function placed(row, corners) {
  const symmetry = strays(cornersOf(row), corners) > SAME_PICTURE ? { symmetry: "" } : {};
  return { corners: cornersText(corners), ...symmetry, ...(isInside(corners) ? {} : taking(row, "dropped")) };
}

// With no corner, the grid slides along the wall and keeps its perspective.
export function movingGrid(start, corner) {
  const frame = frameHere();
  if (!frame) return { move() {} };
  const before = plane(frame.corners);
  const cornersAt = (point) => {
    if (corner !== undefined) return frame.corners.with(corner, frame.corners[corner].map((value, axis) => value + [point.x, point.y][axis] - start[axis]));
    const [from, to] = [start, [point.x, point.y]].map(before.toPlane);
    return UNIT.map(([u, v]) => before.toPhoto([u + to[0] - from[0], v + to[1] - from[1]]));
  };
  const cellsIn = (corners) => new Map(wallHere().map((row) => [row.id, cornersOf(row).map(before.toPlane).map(plane(corners).toPhoto)]));
  return {
    move(point) {
      preview(cellsIn(cornersAt(point)), cornersAt(point));
      if (corner !== undefined) magnify(new DOMPoint(...cornersAt(point)[corner]));
    },
    drop(point) {
      const cells = cellsIn(cornersAt(point));
      if ([cornersAt(point), ...cells.values()].every(isConvex)) {
        edit(wallHere().map((row) => changeOf(row, placed(row, cells.get(row.id)))));
        fitted = { key: keyHere(), frame: { ...frame, corners: cornersAt(point) } };
      } else tell("That would fold the grid, so it stays as it was.");
      show({});
    },
  };
}

// The first quarter keeps the row, and the others are copies of it.
export function halveCells() {
  if (view.mode !== "grid") return;
  const tooSmall = (row) => Math.hypot(...cornersOf(row)[0].map((value, axis) => value - cornersOf(row)[2][axis])) < 2 * LEAST_SIDE;
  if (4 * wallHere().length > MOST_CELLS || wallHere().some(tooSmall)) return tell("The cells are too small or too many to be halved.");
  // Random, so that two tabs do not choose the same.
  const mark = crypto.getRandomValues(new Uint16Array(1))[0].toString(36);
  const quartered = (row) => UNIT.map(([left, top], at) => {
    const corners = UNIT.map(([u, v]) => plane(cornersOf(row)).toPhoto([(left + u) / 2, (top + v) / 2]));
    const cells = { ...placed(row, corners), symmetry: "", repeat: "" };
    if (!at) return changeOf(row, cells);
    const [id, role] = [`${row.id.slice(0, 40)}-${mark}${at}-${Math.round(corners[0][0])}-${Math.round(corners[0][1])}`, row.role.replace("reference", "test")];
    return { id, before: null, after: { ...row, id, role, mask: "", label: "", ...cells } };
  });
  edit(wallHere().flatMap(quartered));
}

// Of each four cells, the row that matters most stays. A block at the photo's edge that is no longer whole is dropped.
export async function doubleCells() {
  if (view.mode !== "grid") return;
  await fit();
  const frame = frameHere();
  if (!frame) return;
  const wall = plane(frame.corners);
  const blockOf = (row) => wall.toPlane(plane(cornersOf(row)).toPhoto([0.5, 0.5])).map((value, axis) => Math.floor((value * frame.count[axis]) / 2));
  const rank = (row) => BY_WORTH.indexOf(row.role) - (row.mask && isUsed(row) ? BY_WORTH.length : 0);
  const merged = (rows) => {
    const [kept, ...others] = rows.toSorted((one, other) => rank(one) - rank(other));
    const corners = UNIT.map((corner) => wall.toPhoto(blockOf(kept).map((block, axis) => (2 * (block + corner[axis])) / frame.count[axis])));
    return [changeOf(kept, { ...placed(kept, corners), repeat: "" }), ...others.map(removal)];
  };
  edit([...Map.groupBy(wallHere(), (row) => String(blockOf(row))).values()].flatMap(merged));
}
