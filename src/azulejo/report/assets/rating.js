const byId = (id) => document.getElementById(id);
const study = JSON.parse(byId("study").textContent);
const STORE = `azulejo-rating-${study.id}`;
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

function update(next) {
  state = next;
  withStorage((storage) => storage.setItem(STORE, JSON.stringify(state)));
  render();
}

function answer(response) {
  const given = { ...state.questions[state.answers.length], ...response, milliseconds: Date.now() - shownAt };
  update({ ...state, answers: [...state.answers, given] });
}

function responseFile() {
  return JSON.stringify({ format: 1, study: study.id, rater: state.rater, answers: state.answers });
}

function option(name, at, choosing) {
  const picture = Object.assign(new Image(), { src: study.pictures[name], alt: `Tile ${at + 1}` });
  if (!choosing) return picture;
  const button = document.createElement("button");
  button.append(picture);
  // The second tap of a double tap would answer a question that nobody has seen.
  button.onclick = (event) => event.detail < 2 && answer({ chosen: name });
  return button;
}

function render() {
  const question = state?.questions[state.answers.length];
  byId("welcome").hidden = Boolean(state);
  byId("question").hidden = !question;
  byId("done").hidden = !state || Boolean(question);
  if (state) document.querySelector("textarea").value = responseFile();
  if (!question) return;
  const choosing = question.options.length === 2;
  document.querySelector("progress").value = state.answers.length;
  byId("reference").src = study.pictures[question.reference];
  byId("ask").textContent = choosing
    ? "Which of these two is closer in style to the tile above?"
    : "How close in style is this to the tile above? 1 is not at all, 5 is the same style.";
  byId("options").replaceChildren(...question.options.map((name, at) => option(name, at, choosing)));
  byId("scale").hidden = choosing;
  byId("back").disabled = !state.answers.length;
  shownAt = Date.now();
}

byId("start").onclick = () => {
  const rater = "r" + [...crypto.getRandomValues(new Uint8Array(6))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  const questions = shuffled(study.questions).map((question) => ({ ...question, options: shuffled(question.options) }));
  update({ rater, questions, answers: [] });
};
byId("scale").onclick = (event) => event.target.value && event.detail < 2 && answer({ rating: Number(event.target.value) });
byId("back").onclick = () => update({ ...state, answers: state.answers.slice(0, -1) });
byId("again").onclick = () => confirm("This clears the answers on this device. Are they saved?") && update(null);
byId("save").onclick = () => {
  const href = URL.createObjectURL(new Blob([responseFile()], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: `responses-${state.rater}.json` }).click();
};
withStorage((storage) => (state = JSON.parse(storage.getItem(STORE))));
render();
