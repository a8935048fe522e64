// The browser's copy of what a tab has not saved yet. If that tab is reloaded, closed or cut off, another takes it over.

const PREFIX = "azulejo-unsaved-";
const key = PREFIX + crypto.randomUUID();
let isOwner = true;
let release = () => {};
// The browser frees this lock when the page ends.
navigator.locks.request(key, () => new Promise((resolve) => (release = resolve)));

export function keep(unsaved) {
  if (!isOwner) return;
  if (!unsaved.edits.length && !unsaved.strokes.length) return localStorage.removeItem(key);
  try {
    localStorage.setItem(key, JSON.stringify(unsaved));
  } catch {
    // Too large for the browser's store. It is still in memory, and the header says that it is not saved.
  }
}

export function letGo() {
  isOwner = false;
  release();
}

export const isCutOff = () => !isOwner;

export async function takeOver(place, adopt) {
  for (const other of Object.keys(localStorage).filter((name) => name.startsWith(PREFIX) && name !== key)) {
    await navigator.locks.request(other, { ifAvailable: true }, (lock) => {
      const left = lock && JSON.parse(localStorage.getItem(other));
      if (left?.place !== place) return;
      adopt(left);
      localStorage.removeItem(other);
    });
  }
}
