// What the pointer does on the photo: select, move, pan, draw and paint.

import { addTile } from "./actions.js";
import { movingGrid } from "./grid.js";
import { isConvex, strays } from "./perspective.js";
import { changeOf, edit, events, inUse, paint, sheet, tell } from "./sheet.js";
import { cornersOf, cornersText, frame, magnify, pixel, pointOf, preview, stage, svg, zoom } from "./stage.js";
import { byId, choose, rowsHere, selection, show, view } from "./view.js";

const SLIP_PX = 4;
let gesture = null;
let clicked = [];
// The corner that was dragged last, which the keys nudge.
let held = { id: "", corner: undefined };

const pair = (point) => [point.x, point.y];
const within = (corner) => corner.map((value, axis) => Math.min(Math.max(value, 0), stage.size[axis]));
const sketch = (points) => byId("sketch").setAttribute("points", points.join(" "));
const rectangle = ([left, top], [right, bottom]) => [[left, top], [right, top], [right, bottom], [left, bottom]];

// A corner keeps its distance from the pointer, so that taking hold of it does not move it.
function moving(row, start, corner) {
  const before = cornersOf(row);
  held = { id: row.id, corner };
  const moved = (point) => {
    const shift = pair(point).map((value, axis) => {
      const own = (corner === undefined ? before : [before[corner]]).map((one) => one[axis]);
      return Math.min(Math.max(value - pair(start)[axis], -Math.min(...own)), stage.size[axis] - Math.max(...own));
    });
    return before.map(([x, y], at) => (corner === undefined || corner === at ? [x + shift[0], y + shift[1]] : [x, y]));
  };
  return {
    move(point) {
      preview(new Map([[row.id, moved(point)]]), moved(point));
      if (corner !== undefined) magnify(new DOMPoint(...moved(point)[corner]));
    },
    drop: (point) => reshape(row, moved(point)),
  };
}

function reshape(row, corners) {
  // A cell that is made into something else leaves its wall.
  const notes = row.found === "wall" && strays(cornersOf(row), corners) > 0.25 ? { found: "drawn", cell: "", repeat: "" } : {};
  // Correcting a doubtful outline accepts it.
  const role = row.role === "review" && row.found !== "drawn" ? inUse(row) : row.role;
  if (isConvex(corners)) edit([changeOf(row, { corners: cornersText(corners), role, ...notes })]);
  else tell("That would fold the outline, so it stays as it was.");
  show({});
}

function drawn(corners) {
  clicked = [];
  if (isConvex(corners)) addTile(cornersText(corners.map(within)));
  else tell("Those corners cross. Click them in turn, around the tile.");
}

function drawing(start) {
  return {
    move: (point) => (sketch([...rectangle(pair(start), pair(point)), pair(start)]), magnify(point)),
    drop: (point) => drawn(rectangle(pair(start), pair(point))),
    click: () => clicked.push(pair(start)) === 4 && drawn(clicked),
  };
}

function brushing(start) {
  const [points, radius, erase, id] = [[pair(start)], byId("radius").value * pixel(), byId("erase").checked, selection()[0].id];
  byId("stage").style.setProperty("--brush", 2 * radius);
  const finish = () => paint({ id, points, radius, erase });
  return { move: (point) => (points.push(pair(point)), sketch(points)), drop: finish, click: finish };
}

function boxing(start) {
  const isInside = (row, point) => [0, 1].every((axis) => {
    const centre = cornersOf(row).reduce((sum, corner) => sum + corner[axis] / 4, 0);
    return (centre - pair(start)[axis]) * (centre - pair(point)[axis]) < 0;
  });
  return {
    move: (point) => sketch([...rectangle(pair(start), pair(point)), pair(start)]),
    drop: (point) => show({ selected: view.selected.union(new Set(rowsHere().filter((row) => isInside(row, point)).map((row) => row.id))) }),
  };
}

function panning(start) {
  return { move: (point) => frame([stage.box[0] + start.x - point.x, stage.box[1] + start.y - point.y, ...stage.box.slice(2)]) };
}

function gestureOf(event) {
  const [start, row, corner] = [pointOf(event), sheet.rows.get(event.target.dataset.id), event.target.dataset.corner];
  if (event.button) return panning(start);
  if (view.mode === "draw") return drawing(start);
  if (view.mode === "paint") return brushing(start);
  if (view.mode === "grid") return movingGrid(pair(start), corner && Number(corner));
  if (corner) return moving(selection()[0], start, Number(corner));
  const adding = event.shiftKey || event.ctrlKey || event.metaKey;
  const click = () => (row ? choose(row, adding) : show({ selected: new Set() }));
  const isHeld = row && view.selected.size === 1 && view.selected.has(row.id);
  return { ...(adding ? boxing(start) : isHeld ? moving(row, start) : panning(start)), click };
}

svg.addEventListener("pointerdown", (event) => {
  if (!stage.size) return;
  document.activeElement.blur();
  gesture = { ...gestureOf(event), from: event, dragged: false };
  svg.setPointerCapture(event.pointerId);
});
svg.addEventListener("pointermove", (event) => {
  if (!stage.size) return;
  magnify(stage.loupe || view.mode === "draw" ? pointOf(event) : null);
  if (!gesture) return clicked.length && sketch([...clicked, pair(pointOf(event))]);
  gesture.dragged ||= Math.hypot(event.clientX - gesture.from.clientX, event.clientY - gesture.from.clientY) > SLIP_PX;
  if (gesture.dragged) gesture.move(pointOf(event));
});
svg.addEventListener("pointerup", (event) => {
  const ended = gesture;
  gesture = null;
  if (ended?.dragged) ended.drop?.(pointOf(event));
  else ended?.click?.();
  sketch(clicked);
  magnify(null);
});
svg.addEventListener("pointerleave", () => magnify(null));
svg.addEventListener("wheel", (event) => (event.preventDefault(), zoom(Math.exp(-event.deltaY / 400), pointOf(event))), { passive: false });
events.addEventListener("change", () => view.mode !== "draw" && clicked.length && sketch((clicked = [])));

export function nudge(right, down) {
  const [row] = selection();
  if (view.selected.size !== 1 || view.mode !== "select") return tell("Select one tile first.");
  const corner = held.id === row.id ? held.corner : undefined;
  reshape(row, cornersOf(row).map(([x, y], at) => (corner === undefined || corner === at ? within([x + right, y + down]) : [x, y])));
}

export function cancelDrag() {
  gesture = null;
  sketch(clicked);
  magnify(null);
  show({});
}

export const isDragging = () => Boolean(gesture?.dragged);
