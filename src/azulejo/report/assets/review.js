const FIELDS = ["symmetry", "role", "design", "motif"];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function shape(name, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  return made;
}

function showStatus() {
  const kept = keptRows();
  const count = (role) => kept.filter((row) => row.role === role).length;
  const warning = remembering ? "" : " · this browser keeps no edits, so save before you reload";
  document.getElementById("status").textContent =
    `${count("train")} train · ${count("test")} test · ${count("reference")} reference · ${count("review")} to review${warning}`;
}

function addPhoto(photo) {
  const section = document.getElementById("photo").content.firstElementChild.cloneNode(true);
  const part = (selector) => section.querySelector(selector);
  const [svg, form, [width, height]] = [part("svg"), part("form"), photo.size];
  const own = () => [...rows.values()].filter((row) => row.image === photo.image);
  const kept = () => own().filter((row) => !row[" dropped"]);
  let selected = (kept().find((row) => row.role === "review") ?? kept()[0])?.id;

  function change(cells) {
    edit({ ...rows.get(selected), ...cells });
    render();
  }

  function select(id) {
    selected = id;
    render();
  }

  function moveCorner(at, [x, y]) {
    const corners = cornersOf(rows.get(selected), photo.size);
    corners[at] = [Math.min(Math.max(x, 0), width), Math.min(Math.max(y, 0), height)];
    change({ corners: cornersText(corners) });
  }

  const handles = [0, 1, 2, 3].map((at) => {
    const handle = shape("circle", { r: Math.max(width, height) / 60, tabindex: 0, "aria-label": `Corner ${at + 1}` });
    handle.onpointerdown = (event) => handle.setPointerCapture(event.pointerId);
    handle.onpointermove = (event) => {
      const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
      if (handle.hasPointerCapture(event.pointerId)) moveCorner(at, [x, y]);
    };
    handle.onkeydown = (event) => {
      if (!ARROWS[event.key]) return;
      event.preventDefault();
      const corner = cornersOf(rows.get(selected), photo.size)[at];
      moveCorner(at, corner.map((value, axis) => value + ARROWS[event.key][axis] * (event.shiftKey ? 10 : 1)));
    };
    return handle;
  });

  function render() {
    const marks = (row) => `${row.role} ${row.id === selected ? "selected" : ""}`;
    const outline = (row) => shape("polygon", { points: cornersText(cornersOf(row, photo.size)), class: marks(row) });
    const thumbnail = (row) => {
      const button = Object.assign(document.createElement("button"), { className: marks(row), title: row.id });
      button.append(cropOf(row, photo, 64), `${row.symmetry || "detect"} · ${row.role.slice(0, 6)}`);
      return button;
    };
    const clickable = (make) => kept().map((row) => Object.assign(make(row), { onclick: () => select(row.id) }));
    part(".outlines").replaceChildren(...clickable(outline));
    part(".tiles").replaceChildren(...clickable(thumbnail));
    part(".undrop").hidden = own().length === kept().length;
    part(".handles").style.display = selected ? "" : "none";
    form.hidden = part(".drop").hidden = !selected;
    if (selected) renderEditor(rows.get(selected), photo.tiles[selected]);
    showStatus();
  }

  function renderEditor(row, found) {
    const corners = cornersOf(row, photo.size);
    corners.forEach(([cx, cy], at) => Object.entries({ cx, cy }).forEach((entry) => handles[at].setAttribute(...entry)));
    part(".large").replaceChildren(cropOf(row, photo, 240));
    part(".id").textContent = row.id;
    const facts = [found && `detected ${found.detected}`, row.found, row.confidence && `confidence ${row.confidence}`];
    part(".detected").textContent = facts.filter(Boolean).join(" · ");
    part(".remark").textContent = found?.remark ?? "";
    part(".fault").textContent = isConvex(corners) ? "" : "The outline crosses or folds in on itself.";
    for (const name of FIELDS) if (form[name].value !== (row[name] ?? "")) form[name].value = row[name] ?? "";
  }

  part(".add").onclick = () => {
    const stem = photo.image.split("/").pop().replace(/\.[^.]*$/, "").replace(/^\.+|\\/g, "_").slice(0, 40);
    let number = 1;
    while (rows.has(`${stem}-added-${number}`)) number++;
    const half = Math.min(width, height) / 5;
    const corners = [[-1, -1], [1, -1], [1, 1], [-1, 1]].map(([x, y]) => [width / 2 + x * half, height / 2 + y * half]);
    const { domain = "", credit = "", license = "", source = "" } = own()[0] ?? {};
    selected = `${stem}-added-${number}`;
    edit({ id: selected, image: photo.image, corners: cornersText(corners), role: "train", domain, credit, license, source });
    render();
  };
  part(".drop").onclick = () => {
    edit({ ...rows.get(selected), " dropped": Date.now() });
    select(kept()[0]?.id);
  };
  part(".undrop").onclick = () => {
    selected = own().reduce((latest, row) => ((row[" dropped"] ?? 0) > (latest[" dropped"] ?? 0) ? row : latest)).id;
    change({ " dropped": 0 });
  };
  form.oninput = (event) => change({ [event.target.name]: event.target.value });
  form.onsubmit = (event) => event.preventDefault();

  part("h2").textContent = photo.image;
  part(".credit").textContent = [own()[0]?.credit, own()[0]?.license, own()[0]?.source].filter(Boolean).join(" · ");
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  part("image").replaceWith(shape("image", { href: photo.preview, width, height, preserveAspectRatio: "none" }));
  part(".handles").append(...handles);
  render();
  document.getElementById("photos").append(section);
}

sheet.photos.forEach(addPhoto);
document.getElementById("save").onclick = () => {
  const href = URL.createObjectURL(new Blob([asCsv()], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: "annotations.csv" }).click();
};
