// One picture for each design, sorted by likeness, for labelling many at once. Only those in sight are in the document.

import { address, changeOf, edit, events, isUsed, request, roleOf, sheet, tell, withCaption } from "./sheet.js";
import { byId, cropAddress, element, fill, plural, show, view } from "./view.js";

const [WIDTH, HEIGHT, POLL_MS] = [116, 146, 1000];
const list = byId("designs");
let likeness = { order: [], proposals: {}, motifs: [], unlabelled: [], waiting: 0, fault: "" };
// Those that pass the filters; the one that the keys move from; where a range starts; and the one that all are sorted by.
let [listed, cursor, anchor, like] = [[], "", "", ""];

const columns = () => Math.max(1, Math.floor(list.clientWidth / WIDTH));
const faceOf = (design) => sheet.designs.get(design).find(isUsed) ?? sheet.designs.get(design)[0];
const proposalFor = (design) => (Object.hasOwn(likeness.proposals, design) && likeness.unlabelled.includes(faceOf(design).motif) ? likeness.proposals[design] : "");
export const chosenDesigns = () => [...new Set([...view.selected].map((id) => sheet.rows.get(id)?.design))].filter((design) => sheet.designs.has(design));
export const chosenFaces = () => chosenDesigns().map(faceOf);

// A design stands for its tiles that are in use, so that a wall's spare copies stay spare.
function select(designs) {
  const rowsOf = (design) => (sheet.designs.get(design).some(isUsed) ? sheet.designs.get(design).filter(isUsed) : [faceOf(design)]);
  show({ selected: new Set(designs.flatMap(rowsOf).map((row) => row.id)) });
}

function pick(design, { shiftKey, ctrlKey, metaKey }) {
  const ends = [listed.indexOf(anchor), listed.indexOf((cursor = design))].sort((one, other) => one - other);
  if (shiftKey && ends[0] >= 0) return select(listed.slice(ends[0], ends[1] + 1));
  anchor = design;
  select(ctrlKey || metaKey ? [...new Set(chosenDesigns()).symmetricDifference(new Set([design]))] : [design]);
}

export function moveCursor(right, down, keys) {
  const at = listed.includes(cursor) ? Math.min(Math.max(listed.indexOf(cursor) + right + down * columns(), 0), listed.length - 1) : 0;
  if (!listed.length) return;
  const top = Math.floor(at / columns()) * HEIGHT;
  list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + HEIGHT - list.clientHeight));
  pick(listed[at], { shiftKey: keys.shiftKey });
}

export const selectAll = () => select(listed);

export function setMotif(motifFor) {
  if (!view.selected.size) return tell("Select some designs first.");
  const labelled = (design) => (motifFor(design) ? sheet.designs.get(design).map((row) => changeOf(row, withCaption(row, { motif: motifFor(design) }))) : []);
  edit(chosenDesigns().flatMap(labelled));
}

export const acceptProposals = () => setMotif(proposalFor);

export function sortByLikeness() {
  const [design = ""] = chosenDesigns();
  like = design === like ? "" : design;
  refresh().then(() => (list.scrollTop = 0));
}

function passes(design, flagged) {
  const [role, motif, photo] = ["role", "motif", "photo"].map((name) => byId(`by-${name}`).value);
  const [rows, face] = [sheet.designs.get(design), faceOf(design)];
  const motifs = { "": true, "?unlabelled": likeness.unlabelled.includes(face.motif), "?proposed": proposalFor(design) };
  return (
    (role ? rows.some((row) => roleOf(row) === role) : face.role !== "dropped" || rows.some((row) => row.role !== "dropped")) &&
    (Object.hasOwn(motifs, motif) ? motifs[motif] : face.motif === motif) &&
    rows.some((row) => row.image.toLowerCase().includes(photo.toLowerCase())) &&
    (!byId("by-problem").checked || rows.some((row) => flagged.has(row.id)))
  );
}

export function renderDesigns() {
  const flagged = new Set(sheet.problems.list.map((problem) => problem.id));
  listed = [...new Set([...likeness.order, ...sheet.designs.keys()])].filter((design) => sheet.designs.has(design) && passes(design, flagged));
  list.firstChild.style.height = `${Math.ceil(listed.length / columns()) * HEIGHT}px`;
  const used = [...new Set([...likeness.motifs, ...[...sheet.rows.values()].map((row) => row.motif)])];
  fill(byId("motif-names"), used, () => used.map((motif) => element("option", { value: motif }, motif)));
  fill(byId("motif-buttons"), likeness.motifs, () => likeness.motifs.map((motif) => element("button", { onclick: () => setMotif(() => motif) }, motif)));
  fill(byId("motifs"), used, () => used.map((value) => element("option", { value })));
  const sorting = likeness.fault ? `not sorted: ${likeness.fault}` : likeness.waiting ? `${likeness.waiting} still to compare` : !likeness.order.length ? "not sorted yet" : like ? `nearest to ${like} first` : "sorted by likeness";
  byId("designs-hint").textContent = `${plural(listed.length, "design")}, ${sorting} · ${chosenDesigns().length} selected. Shift selects a range, and Ctrl several.`;
  renderWindow();
}

function renderWindow() {
  const [first, chosen] = [Math.floor(list.scrollTop / HEIGHT) * columns(), new Set(chosenDesigns())];
  const entries = listed.slice(first, first + (Math.ceil(list.clientHeight / HEIGHT) + 1) * columns()).map((design) => {
    const face = faceOf(design);
    return { design, src: cropAddress(face, 128), role: roleOf(face), motif: proposalFor(design) ? `${proposalFor(design)}?` : face.motif, count: sheet.designs.get(design).length };
  });
  fill(list.firstChild, [first, columns(), entries], () =>
    entries.map(({ design, src, role, motif, count }, at) => {
      const words = [element("span", { className: motif.endsWith("?") ? "proposed" : "" }, motif), element("span", { className: "muted" }, count > 1 ? `${role} ×${count}` : role)];
      const button = element("button", { className: `design ${role}`, title: design, tabIndex: -1, onclick: (event) => pick(design, event) }, element("img", { src, alt: "" }), ...words);
      Object.assign(button.style, { left: `${(at % columns()) * WIDTH}px`, top: `${Math.floor((first + at) / columns()) * HEIGHT}px` });
      return button;
    }),
  );
  entries.forEach(({ design }, at) => list.firstChild.children[at].classList.toggle("selected", chosen.has(design)));
}

async function refresh() {
  likeness = await request(address("likeness", { like })).catch(() => likeness);
  show({});
}

let asked = "";
setInterval(() => {
  const news = sheet.problems.version + view.page;
  if (view.page === "designs" && (asked !== news || (likeness.waiting && !likeness.fault))) (asked = news), refresh();
}, POLL_MS);
events.addEventListener("designs", refresh);
list.addEventListener("scroll", renderWindow);
addEventListener("resize", () => view.page === "designs" && renderDesigns());
byId("design-filters").addEventListener("input", ({ target }) => (target.type === "text" || target.blur(), show({ selected: new Set() })));
