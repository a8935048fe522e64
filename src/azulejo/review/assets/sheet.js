// The page's copy of the sheet. An edit shows at once and is then saved; the file always has the last word.

import { isCutOff, keep, letGo, takeOver } from "./outbox.js";

export const sheet = { rows: new Map(), photos: new Map(), designs: new Map(), sides: new Map(), problems: { list: [], done: false }, typing: false };
export const events = new EventTarget();
export const isUsed = (row) => !["review", "spare", "dropped"].includes(row.role);
export const history = { done: [], undone: [] };

const SIDES = ["train", "validation", "test"];
const POLL_MS = 1000;
const [FORBIDDEN, LOCKED] = [403, 423];
let [version, place] = ["", ""];
// What is not on disk yet, oldest first: edits, and strokes of a mask, which become edits.
let [waiting, strokes] = [[], []];
let [edits, trouble, isSaving, painting] = [0, "", false, Promise.resolve()];

export function status() {
  const count = waiting.length + strokes.length;
  if (trouble) return `${count ? `${count} not saved yet` : "Not connected"}: ${trouble}`;
  return count || isSaving ? "Saving…" : sheet.typing ? "Typing…" : version || edits ? "Saved" : "Loading";
}

function noteStatus(newTrouble = trouble) {
  trouble = newTrouble;
  keep({ place, edits: waiting.map((one) => one.changes), strokes });
  events.dispatchEvent(new Event("status"));
}

export const sideOf = (row) => sheet.sides.get(row.design) ?? "train";
// A new design in a held-out photo shares its light and may be part of its pattern, so it is held out too.
export function sideToTake(row) {
  const isKnown = sheet.sides.has(row.design) || sheet.designs.get(row.design).some(isUsed);
  const sides = isKnown ? [sideOf(row)] : sheet.photos.get(row.image).filter(isUsed).map(sideOf);
  return SIDES.findLast((side) => sides.includes(side)) ?? "train";
}
// `was` holds the role of a tile that is set aside, where that is not the usual one.
export const inUse = (row) => (isUsed(row) ? row.role : ["validation", "test", "reference"].includes(row.was) ? row.was : sideToTake(row));
// A tile of a held-out design is held out, whatever its own cell says.
export const roleOf = (row) => (row.role === "train" || row.role === "validation" ? sideOf(row) : row.role);
export const address = (route, query) => `${route}?${new URLSearchParams(query)}`;

// An error that `passes` says nothing against the request itself.
export async function request(route, body) {
  const passing = (message) => Object.assign(new Error(message), { passes: true });
  const response = await fetch(route, body && { method: "POST", body: JSON.stringify(body) }).catch(() => null);
  if (!response) throw passing("azulejo review does not answer; start it again, and open its new address in this browser");
  if (response.status === FORBIDDEN) {
    letGo();
    throw passing("azulejo review was started again; open its new address in this browser");
  }
  if (response.status === LOCKED) throw passing(await response.text());
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

// For as long as it takes.
async function patiently(route, body) {
  for (;;) {
    try {
      return await request(route, body).finally(() => (trouble = ""));
    } catch (error) {
      if (!error.passes) throw error;
      noteStatus(error.message);
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
  }
}

export function tell(message) {
  events.dispatchEvent(new CustomEvent("alert", { detail: message }));
}

export function changeOf(row, cells) {
  const names = Object.keys(cells).filter((name) => (row[name] ?? "") !== cells[name]);
  const pick = (source) => Object.fromEntries(names.map((name) => [name, source[name] ?? ""]));
  return names.length ? { id: row.id, before: pick(row), after: pick(cells) } : null;
}

// The cells of a row that takes this role. One that is set aside remembers the role that it had.
export function taking(row, role) {
  if (row.role === "spare" && role === "dropped") return { role, was: row.was || "spare" };
  return isUsed(row) && !isUsed({ role }) && (row.was || row.role !== "train") ? { role, was: row.role } : { role };
}

// A proposed caption follows its tile's motif. A person's caption stays.
export function withCaption(row, cells) {
  if (!cells.motif || !row.caption || row.caption !== row.proposed_caption) return cells;
  const parts = row.caption.split(", ").filter((part) => !part.endsWith(" ornament"));
  const caption = parts.toSpliced(-1, 0, ...(cells.motif === "unknown" ? [] : [`${cells.motif} ornament`])).join(", ");
  return { ...cells, caption, proposed_caption: caption };
}

export function edit(changes) {
  const real = changes.filter(Boolean);
  if (!real.length) return;
  if (isCutOff()) return tell("Not changed: this tab is out of date. Open the new address of azulejo review.");
  history.done.push(real);
  history.undone = [];
  commit(real, real);
}

// Each stroke goes onto the mask that the one before it left.
export function paint(stroke) {
  strokes.push(stroke);
  noteStatus();
  painting = painting.then(async () => {
    try {
      const row = sheet.rows.get(stroke.id);
      const { mask } = await patiently("stroke", { ...stroke, image: row.image, mask: row.mask ?? "" });
      edit([changeOf(row, { mask })]);
    } catch (error) {
      tell(`Not painted: ${error.message}.`);
    }
    strokes.shift();
    noteStatus();
  });
}

// A stroke that is still on its way is the last step.
export async function undo() {
  if (strokes.length) await painting;
  return travel(history.done, history.undone, (changes) => changes.map(reversed).reverse());
}

export const redo = () => travel(history.undone, history.done, (changes) => changes);

const reversed = (change) => ({ id: change.id, before: change.after, after: change.before });

// Returns the changes that it made.
function travel(from, to, directed) {
  const step = from.pop();
  if (!step) return [];
  to.push(step);
  commit(directed(step), step);
  return step;
}

function commit(changes, step) {
  edits += 1;
  for (const change of changes) {
    if (change.after) sheet.rows.set(change.id, { ...sheet.rows.get(change.id), ...change.after, id: change.id });
    else sheet.rows.delete(change.id);
  }
  waiting.push({ changes, step });
  noteStatus();
  changed();
  if (!isSaving) save();
}

async function save() {
  isSaving = true;
  while (waiting.length) {
    const batch = [...waiting];
    const sent = (steps) => patiently("edit", steps.flatMap((one) => one.changes)).then(() => null, (error) => error);
    const refusal = await sent(batch);
    // A refusal spoils only its own edit, so those that went with it are tried one by one.
    for (const one of refusal ? batch : []) {
      const own = batch.length > 1 ? await sent([one]) : refusal;
      if (own) forget(one.step, own);
    }
    waiting = waiting.slice(batch.length);
    noteStatus();
  }
  [version, isSaving] = ["", false];
  noteStatus();
  await refresh();
}

function forget(step, refusal) {
  for (const name of ["done", "undone"]) history[name] = history[name].filter((one) => one !== step);
  tell(`Not saved: ${refusal.message}.`);
}

function changed() {
  sheet.photos = Map.groupBy(sheet.rows.values(), (row) => row.image);
  sheet.designs = Map.groupBy(sheet.rows.values(), (row) => row.design);
  sheet.sides = new Map();
  for (const row of sheet.rows.values()) {
    const side = row.role === "reference" ? "test" : row.role;
    if (SIDES.indexOf(side) > SIDES.indexOf(sideOf(row))) sheet.sides.set(row.design, side);
  }
  events.dispatchEvent(new Event("change"));
}

async function refresh() {
  if (waiting.length) return;
  const seen = edits;
  try {
    const answer = await request(address("state", { version, problems: sheet.problems.version ?? "" }));
    if (seen !== edits) return;
    const news = answer.rows || answer.problems;
    if (answer.rows) sheet.rows = new Map(answer.rows.map((row) => [row.id, row]));
    sheet.problems = answer.problems ?? sheet.problems;
    [version, place] = [answer.version, answer.place];
    if (news) changed();
    if (!strokes.length) noteStatus("");
    await takeOver(place, (left) => (left.edits.forEach(edit), left.strokes.forEach(paint)));
  } catch (error) {
    noteStatus(error.message);
  }
}

export async function follow() {
  await refresh();
  setTimeout(follow, POLL_MS);
}

// Leaving a field ends its edit.
addEventListener("beforeunload", (event) => {
  document.activeElement?.blur();
  if (trouble && waiting.length + strokes.length) event.preventDefault();
});
