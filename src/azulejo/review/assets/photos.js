// The list of photos. Only those in sight are in the document, so its length costs nothing.

import { address, isUsed, roleOf, sheet } from "./sheet.js";
import { byId, element, fill, goTo, view } from "./view.js";

const HEIGHT = 56;
const list = byId("photos");
const isReviewed = (rows) => rows.every((row) => row.reviewed);
let followed = "";

function tests() {
  const flagged = new Set(sheet.problems.list.map((problem) => problem.id));
  return {
    all: () => true,
    unreviewed: (row) => !row.reviewed,
    doubtful: (row) => row.role === "review",
    problems: (row) => flagged.has(row.id),
    held: (row) => isUsed(row) && roleOf(row) !== "train",
    dropped: (row) => row.role === "dropped",
  };
}

export function renderPhotos() {
  const [passes, text] = [tests()[byId("filter").value], byId("search").value.toLowerCase()];
  const matches = (row) => !text || Object.values(row).some((cell) => cell.toLowerCase().includes(text));
  // The open photo stays listed, so that deciding it does not move the others.
  const kept = (image, rows) => image === view.image || rows.some((row) => passes(row) && matches(row));
  view.listed = [...sheet.photos].filter(([image, rows]) => kept(image, rows)).map(([image]) => image);
  if (!sheet.photos.has(view.image)) view.image = view.listed.find((image) => !isReviewed(sheet.photos.get(image))) ?? view.listed[0] ?? "";
  list.firstChild.style.height = `${view.listed.length * HEIGHT}px`;
  if (followed !== view.image) {
    const top = view.listed.indexOf((followed = view.image)) * HEIGHT;
    list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + 2 * HEIGHT - list.clientHeight));
  }
  renderWindow();
}

function summary(rows) {
  const counts = Map.groupBy(rows, roleOf);
  return [...counts].map(([role, own]) => `${own.length} ${role}`).join(", ");
}

function renderWindow() {
  const first = Math.floor(list.scrollTop / HEIGHT);
  const entries = view.listed.slice(first, first + list.clientHeight / HEIGHT + 2).map((image) => {
    const rows = sheet.photos.get(image);
    return { image, name: (isReviewed(rows) ? "✓ " : "") + image.split("/").pop(), summary: summary(rows) };
  });
  fill(list.firstChild, [first, entries, view.image], () =>
    entries.map(({ image, name, summary }, at) => {
      const picture = element("img", { src: address("photo", { file: image, side: 96 }), alt: "" });
      const properties = { className: "photo", title: image, ariaCurrent: String(image === view.image), onclick: () => goTo(image) };
      const button = element("button", properties, picture, element("span", {}, name), element("span", {}, summary));
      button.style.top = `${(first + at) * HEIGHT}px`;
      return button;
    }),
  );
}

function filtered() {
  view.image = "";
  renderPhotos();
  goTo(view.image);
}

list.addEventListener("scroll", renderWindow);
addEventListener("resize", renderWindow);
byId("filter").addEventListener("change", (event) => (filtered(), event.target.blur()));
byId("search").addEventListener("input", filtered);
