// The open photo with its outlines, at any zoom, and the loupe.

import { address, request, roleOf, tell } from "./sheet.js";
import { byId, fill, rowsHere, selection, view } from "./view.js";

export const svg = document.querySelector("#stage svg");
export const stage = { size: null, box: [0, 0, 1, 1], loupe: false };
const HANDLE_PX = 9;
const LOUPE_ZOOM = 4;
const sizes = new Map();
const photo = new Image();
let opened = "";

export const cornersText = (corners) => corners.flat().map((value) => Math.round(value * 10) / 10).join(" ");
export const pointOf = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
// Photo pixels in one pixel of the screen.
export const pixel = () => 1 / svg.getScreenCTM().a;

export function cornersOf(row) {
  const [width, height] = stage.size;
  const numbers = /\d/.test(row.corners) ? row.corners.split(" ").map(Number) : [0, 0, width, 0, width, height, 0, height];
  return [0, 2, 4, 6].map((at) => numbers.slice(at, at + 2));
}

function area(corners) {
  return Math.abs(corners.reduce((sum, [x, y], at) => sum + x * corners[(at + 1) % 4][1] - y * corners[(at + 1) % 4][0], 0));
}

function shape(name, attributes) {
  const made = document.createElementNS(svg.namespaceURI, name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  return made;
}

export function frame(box) {
  svg.setAttribute("viewBox", (stage.box = box).join(" "));
  for (const handle of byId("handles").children) handle.setAttribute("r", HANDLE_PX * pixel());
}

export function fit() {
  if (stage.size) frame([...stage.size.map((side) => -0.02 * side), ...stage.size.map((side) => 1.04 * side)]);
}

export function zoom(factor, around) {
  const [left, top, width, height] = stage.box;
  const [x, y] = around ? [around.x, around.y] : [left + width / 2, top + height / 2];
  if (!stage.size || width / factor < 12 || width / factor > 4 * stage.size[0]) return;
  frame([x - (x - left) / factor, y - (y - top) / factor, width / factor, height / factor]);
}

function sizeOf(image) {
  if (!sizes.has(image)) sizes.set(image, request(address("size", { file: image })).then((answer) => answer.size));
  return sizes.get(image);
}

async function open(image) {
  [opened, stage.size] = [image, null];
  byId("photo").removeAttribute("href");
  const size = image && (await sizeOf(image).catch((error) => (sizes.delete(image), tell(error.message))));
  if (opened !== image || !size) return;
  [stage.size, photo.src] = [size, address("photo", { file: image })];
  for (const id of ["photo", "mask"]) for (const [at, name] of ["width", "height"].entries()) byId(id).setAttribute(name, size[at]);
  byId("photo").setAttribute("href", photo.src);
  fit();
  renderStage();
  // The next photo loads while this one is looked at.
  const next = view.listed[view.listed.indexOf(image) + 1];
  if (next) photo.decode().then(() => (new Image().src = address("photo", { file: next })), () => {});
}

export function renderStage() {
  if (opened !== view.image) open(view.image);
  byId("stage").dataset.mode = view.mode;
  const rows = stage.size ? rowsHere() : [];
  // Small outlines lie on top, so that a panel hides none of them.
  const outlines = rows.map((row) => ({ id: row.id, corners: cornersOf(row), kind: roleOf(row) + (view.selected.has(row.id) ? " selected" : "") }));
  outlines.sort((one, other) => area(other.corners) - area(one.corners));
  fill(byId("outlines"), outlines, () => outlines.map((one) => shape("polygon", { points: one.corners.join(" "), class: one.kind, "data-id": one.id })));
  const only = selection().length === 1 ? rows.find((row) => view.selected.has(row.id)) : null;
  if (view.mode !== "grid") showHandles(only && view.mode === "select" ? cornersOf(only) : []);
  const mask = (only ?? rows.find((row) => row.mask))?.mask;
  byId("mask").style.display = mask ? "" : "none";
  if (mask) byId("mask").setAttribute("href", address("mask", { file: mask }));
}

export function showHandles(corners) {
  fill(byId("handles"), corners, () => corners.map(([cx, cy], at) => shape("circle", { cx, cy, r: HANDLE_PX * pixel(), "data-corner": at })));
}

// While a drag lasts; the sheet hears of it at the end. `outlines` maps ids to corners.
export function preview(outlines, handles) {
  for (const one of byId("outlines").children) if (outlines.has(one.dataset.id)) one.setAttribute("points", outlines.get(one.dataset.id).join(" "));
  [...byId("handles").children].forEach((handle, at) => ["cx", "cy"].forEach((name, axis) => handle.setAttribute(name, handles[at][axis])));
  for (const layer of ["outlines", "handles"]) delete byId(layer).dataset.key;
}

export function magnify(point) {
  const loupe = byId("loupe");
  loupe.hidden = !point || !photo.naturalWidth;
  if (loupe.hidden) return;
  const [pen, side, scale] = [loupe.getContext("2d"), loupe.width, photo.naturalWidth / stage.size[0]];
  const span = (side * pixel() * scale) / LOUPE_ZOOM;
  loupe.style.left = point.x < stage.box[0] + stage.box[2] / 2 ? `calc(100% - ${side + 12}px)` : "8px";
  pen.clearRect(0, 0, side, side);
  pen.drawImage(photo, point.x * scale - span / 2, point.y * scale - span / 2, span, span, 0, 0, side, side);
  pen.fillStyle = "#e60078";
  pen.fillRect(side / 2 - 0.5, 0, 1, side);
  pen.fillRect(0, side / 2 - 0.5, side, 1);
}
