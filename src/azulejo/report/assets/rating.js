const byId = (id) => document.getElementById(id);
const study = JSON.parse(byId("study").textContent);
const STORE = `azulejo-rating-${study.id}`;
// `at` is the question that is shown; the answers after it stay while one is corrected.
let state = null;
let shownAt = 0;

function shuffled(items) {
  return items.map((item) => [Math.random(), item]).sort((a, b) => a[0] - b[0]).map(([, item]) => item);
}

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    byId("unsaved").hidden = false;
  }
}

// True if another tab has moved on, in which case this one catches up.
function reload() {
  const before = JSON.stringify(state);
  withStorage((storage) => (state = JSON.parse(storage.getItem(STORE)) ?? (byId("unsaved").hidden ? null : state)));
  render();
  return before !== JSON.stringify(state);
}

function update(change) {
  if (byId("unsaved").hidden && reload()) return;
  state = change(state);
  withStorage((storage) => storage.setItem(STORE, JSON.stringify(state)));
  byId("confirmed").textContent = "";
  render();
}

const place = () => state.at ?? state.answers.length;

function answer(event, response) {
  // The second tap of a double tap would answer a question that nobody has seen.
  if (event.detail > 1) return;
  const [at, milliseconds] = [place(), Date.now() - shownAt];
  update((own) => ({ ...own, at: at + 1, answers: Object.assign([...own.answers], { [at]: { ...own.questions[at], ...response, milliseconds } }) }));
}

function responseFile() {
  const [answers, unsure] = [false, true].map((wanted) => state.answers.filter((one) => Boolean(one.unsure) === wanted));
  return JSON.stringify({ format: 1, study: study.id, rater: state.rater, saved: new Date().toISOString(), answers, unsure });
}

function option(name, at, choosing, given) {
  const picture = Object.assign(new Image(), { src: study.pictures[name], alt: `Tile ${at + 1}` });
  if (!choosing) return picture;
  const button = Object.assign(document.createElement("button"), { onclick: (event) => answer(event, { chosen: name }) });
  button.setAttribute("aria-pressed", given?.chosen === name);
  button.append(picture);
  return button;
}

function render() {
  const question = state?.questions[place()];
  byId("welcome").hidden = Boolean(state);
  byId("question").hidden = !question;
  byId("done").hidden = !state || Boolean(question);
  document.querySelector("nav").hidden = !state;
  if (!state) return;
  document.querySelector("textarea").value = responseFile();
  document.querySelector("progress").value = place();
  [byId("back").disabled, byId("forward").disabled] = [!place(), place() >= state.answers.length];
  if (!question) return;
  const [choosing, given] = [question.options.length === 2, state.answers[place()]];
  byId("reference").src = study.pictures[question.reference];
  byId("ask").textContent = choosing
    ? "Which of these two is closer in style to the tile above?"
    : "How close in style is this to the tile above? 1 is not at all, 5 is the same style.";
  byId("options").replaceChildren(...question.options.map((name, at) => option(name, at, choosing, given)));
  byId("scale").hidden = choosing;
  for (const button of byId("scale").children) button.setAttribute("aria-pressed", given?.rating === Number(button.value));
  byId("unsure").setAttribute("aria-pressed", Boolean(given?.unsure));
  shownAt = Date.now();
}

byId("start").onclick = () => {
  const rater = "r" + [...crypto.getRandomValues(new Uint8Array(6))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  const questions = shuffled(study.questions).map((question) => ({ ...question, options: shuffled(question.options) }));
  update(() => ({ rater, questions, answers: [], at: 0 }));
};
byId("scale").onclick = (event) => event.target.value && answer(event, { rating: Number(event.target.value) });
byId("unsure").onclick = (event) => answer(event, { unsure: true });
byId("back").onclick = () => update((own) => ({ ...own, at: place() - 1 }));
byId("forward").onclick = () => update((own) => ({ ...own, at: place() + 1 }));
byId("again").onclick = () => confirm("This clears the answers on this device. Are they saved?") && update(() => null);
byId("save").onclick = () => {
  const href = URL.createObjectURL(new Blob([responseFile()], { type: "application/json" }));
  const download = `responses-${state.rater}.json`;
  Object.assign(document.createElement("a"), { href, download }).click();
  byId("confirmed").textContent = `Your ${state.answers.length} answers are in ${download}, among your downloads.`;
};
addEventListener("storage", reload);
reload();
