// The page's copy of the sheet. An edit shows at once and is then saved; the file always has the last word.

export const sheet = { rows: new Map(), photos: new Map(), sides: new Map(), problems: { list: [], done: false }, state: "Loading" };
export const events = new EventTarget();
export const isUsed = (row) => !["review", "spare", "dropped"].includes(row.role);
export const history = { done: [], undone: [] };

const SIDES = ["train", "validation", "test"];
const POLL_MS = 1000;
let version = "";
let waiting = [];
let edits = 0;

export const sideOf = (row) => sheet.sides.get(row.design) ?? "train";
// A tile of a held-out design is held out, whatever its own cell says.
export const roleOf = (row) => (row.role === "train" || row.role === "validation" ? sideOf(row) : row.role);
export const address = (route, query) => `${route}?${new URLSearchParams(query)}`;

export async function request(route, body) {
  const unreachable = () => Promise.reject(new Error("azulejo review does not answer; start it again, and open its new address"));
  const response = await fetch(route, body && { method: "POST", body: JSON.stringify(body) }).catch(unreachable);
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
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

export function edit(changes) {
  const real = changes.filter(Boolean);
  if (!real.length) return;
  history.done.push(real);
  history.undone = [];
  commit(real, real);
}

export const undo = () => travel(history.done, history.undone, (changes) => changes.map(reversed).reverse());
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
  sheet.state = "Saving…";
  changed();
  if (waiting.length === 1) save();
}

async function save() {
  while (waiting.length) {
    const batch = [...waiting];
    try {
      await request("edit", batch.flatMap((one) => one.changes));
      waiting = waiting.slice(batch.length);
    } catch (error) {
      // A refusal spoils only its own edit, so those that went with it are tried one by one.
      for (const one of batch) {
        const refusal = batch.length > 1 ? await request("edit", one.changes).then(() => null, (own) => own) : error;
        if (refusal) forget(one.step, refusal);
      }
      waiting = waiting.slice(batch.length);
    }
  }
  version = "";
  sheet.state = "Saved";
  events.dispatchEvent(new Event("status"));
  await refresh();
}

function forget(step, refusal) {
  for (const name of ["done", "undone"]) history[name] = history[name].filter((one) => one !== step);
  tell(`Not saved: ${refusal.message}.`);
}

function changed() {
  sheet.photos = Map.groupBy(sheet.rows.values(), (row) => row.image);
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
    const news = answer.rows || answer.problems || sheet.state !== "Saved";
    if (answer.rows) sheet.rows = new Map(answer.rows.map((row) => [row.id, row]));
    sheet.problems = answer.problems ?? sheet.problems;
    [version, sheet.name, sheet.state] = [answer.version, answer.name, "Saved"];
    if (news) changed();
  } catch (error) {
    sheet.state = `Not connected: ${error.message}`;
    events.dispatchEvent(new Event("status"));
  }
}

export async function follow() {
  await refresh();
  setTimeout(follow, POLL_MS);
}

addEventListener("beforeunload", (event) => waiting.length && event.preventDefault());
