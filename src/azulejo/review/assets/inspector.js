// The selected tiles' cells, the other tiles of their design, and the sheet's problems.

import { setRole, splitOff } from "./actions.js";
import { changeOf, edit, events, roleOf, sheet, withCaption } from "./sheet.js";
import { byId, cropAddress, element, fill, goTo, plural, selection, showCrops, view } from "./view.js";

const COPIES_SHOWN = 24;
const PROBLEMS_SHOWN = 40;
const form = byId("fields");
// Those that the fields showed when typing began; a click elsewhere ends it and selects others at once.
let editing = [];

// As the sheet will read them back.
function tidied(name, text) {
  const trimmed = text.normalize("NFC").trim();
  if (name === "motif" || name === "domain") return trimmed.toLowerCase().replace(/\s+/g, " ") || { motif: "unknown", domain: "azulejo" }[name];
  return trimmed;
}

function renderFields(rows) {
  [form.hidden, byId("unselected").hidden] = [!rows.length, rows.length > 0];
  if (!rows.length) return;
  byId("chosen").textContent = rows.length > 1 ? `${rows.length} tiles` : rows[0].id;
  byId("crop").src = cropAddress(rows[0], 320);
  for (const field of form.elements) {
    if (!field.name || (field === document.activeElement && field.type === "text")) continue;
    const values = new Set(rows.map((row) => (field.name === "role" ? roleOf(row) : (row[field.name] ?? ""))));
    field.value = values.size === 1 ? [...values][0] : "";
    field.placeholder = values.size > 1 ? "several" : "";
    if (values.size > 1) field.selectedIndex = -1;
  }
  form.caption.classList.toggle("proposed", rows.every((row) => row.caption && row.caption === row.proposed_caption));
  const copies = [...sheet.designs.get(rows[0].design)];
  byId("design").textContent = `This design: ${plural(copies.length, "tile")} in ${plural(new Set(copies.map((row) => row.image)).size, "photo")}`;
  // Those in other photos come first, as nothing else shows them.
  copies.sort((one, other) => (one.image === view.image) - (other.image === view.image));
  showCrops(byId("copies"), copies.slice(0, COPIES_SHOWN));
}

function renderProblems() {
  const { list, done } = sheet.problems;
  const fatal = list.filter((problem) => problem.fatal).length;
  byId("checked").textContent = `${plural(fatal, "problem")}, ${plural(list.length - fatal, "note")}${done ? "" : " so far"}`;
  const urgency = (problem) => 2 * (sheet.rows.get(problem.id)?.image === view.image) + problem.fatal;
  const shown = list.toSorted((one, other) => urgency(other) - urgency(one)).slice(0, PROBLEMS_SHOWN);
  fill(byId("problems"), shown, () =>
    shown.map(({ id, message, fatal }) => {
      const link = id ? [element("button", { onclick: () => goTo(sheet.rows.get(id)?.image, [id]) }, id), ": "] : [];
      return element("li", { className: fatal ? "fatal" : "" }, ...link, message);
    }),
  );
}

export function renderInspector() {
  renderFields(selection());
  renderProblems();
}

form.addEventListener("focusin", () => (editing = selection()));
for (const [name, typing] of [["input", true], ["focusout", false]]) {
  form.addEventListener(name, ({ target }) => ((sheet.typing = typing && target.type === "text"), events.dispatchEvent(new Event("status"))));
}
// On a closed list, a letter would choose an entry unseen.
form.addEventListener("keydown", (event) => event.target.matches("select") && /^\S$/.test(event.key) && event.preventDefault());
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("change", ({ target }) => {
  const rows = target.type === "text" && editing.length ? editing : selection();
  const [name, value] = [target.name, target.value];
  target.blur();
  if (name === "role") setRole(rows, value);
  else if (name === "design" && !value.trim()) splitOff(rows);
  else edit(rows.map((row) => changeOf(row, withCaption(row, { [name]: tidied(name, value) }))));
  editing = [];
});
