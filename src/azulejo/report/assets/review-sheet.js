// The rows, the edits that the browser keeps for them, and the saved CSV.
const sheet = JSON.parse(document.getElementById("sheet").textContent);
const STORE = `azulejo-review-${sheet.store}`;
const originals = new Map(sheet.rows.map((row) => [row.id, row]));
const rows = new Map(originals);
const edits = new Map();
let remembering = true;

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    remembering = false;
  }
}

// A dropped row keeps its cells, so that it can come back.
function edit(row) {
  rows.set(row.id, row);
  edits.set(row.id, { before: JSON.stringify(originals.get(row.id) ?? null), after: row });
  withStorage((storage) => storage.setItem(STORE, JSON.stringify([...edits.values()])));
}

function keptRows() {
  return [...rows.values()].filter((row) => !row[" dropped"]);
}

function asCsv() {
  const first = ["id", "image", "corners", "symmetry", "design", "role"];
  const header = [...new Set([...first, ...keptRows().flatMap(Object.keys)])].filter((name) => name !== " dropped");
  const cell = (text = "") => `"${text.replace(/^('*[=+\-@\t\r])/, "'$1").replaceAll('"', '""')}"`;
  const lines = [header, ...keptRows().map((row) => header.map((name) => row[name]))];
  return "\ufeff" + lines.map((cells) => cells.map(cell).join(",") + "\n").join("");
}

// An edit of a row that has since changed in the sheet is out of date.
withStorage((storage) => {
  for (const { before, after } of JSON.parse(storage.getItem(STORE)) ?? []) {
    if (before === JSON.stringify(originals.get(after.id) ?? null)) edit(after);
  }
});
