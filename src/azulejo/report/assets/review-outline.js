// Four corners: reading them, checking them, and showing what lies within.
function cornersOf(row, [width, height]) {
  const numbers = row.corners.split(" ").map(Number);
  if (numbers.length !== 8) return [[0, 0], [width, 0], [width, height], [0, height]];
  return [0, 2, 4, 6].map((at) => numbers.slice(at, at + 2));
}

function cornersText(corners) {
  return corners.flat().map((value) => +value.toFixed(1)).join(" ");
}

function isConvex(corners) {
  return corners.every(([x, y], at) => {
    const [[x1, y1], [x2, y2]] = [corners[(at + 1) % 4], corners[(at + 2) % 4]];
    return (x1 - x) * (y2 - y1) - (y1 - y) * (x2 - x1) > 0;
  });
}

// The perspective map from the unit square to the corners (Heckbert 1989).
function fromUnitSquare([[x0, y0], [x1, y1], [x2, y2], [x3, y3]]) {
  const [sumX, sumY] = [x0 - x1 + x2 - x3, y0 - y1 + y2 - y3];
  const determinant = (x1 - x2) * (y3 - y2) - (x3 - x2) * (y1 - y2);
  const g = (sumX * (y3 - y2) - (x3 - x2) * sumY) / determinant;
  const h = ((x1 - x2) * sumY - sumX * (y1 - y2)) / determinant;
  return new DOMMatrix([x1 - x0 + g * x1, y1 - y0 + g * y1, 0, g, x3 - x0 + h * x3, y3 - y0 + h * y3, 0, h, 0, 0, 1, 0, x0, y0, 0, 1]);
}

// The stored crop while the corners are as proposed, and else the preview, warped by the browser.
function cropOf(row, photo, longest) {
  const corners = cornersOf(row, photo.size);
  const side = (at) => Math.hypot(corners[at][0] - corners[(at + 1) % 4][0], corners[at][1] - corners[(at + 1) % 4][1]);
  const ratio = (side(0) + side(2)) / (side(1) + side(3));
  const [width, height] = [longest * Math.min(1, ratio), longest * Math.min(1, 1 / ratio)];
  const frame = Object.assign(document.createElement("div"), { className: "crop" });
  Object.assign(frame.style, { width: `${width}px`, height: `${height}px` });
  const stored = originals.get(row.id)?.corners === row.corners;
  const picture = frame.appendChild(Object.assign(new Image(), { alt: row.id, loading: stored ? "lazy" : "eager" }));
  picture.src = stored ? photo.tiles[row.id].crop : photo.preview;
  if (!stored) {
    const transform = new DOMMatrix().scale(width, height).multiply(fromUnitSquare(corners).inverse());
    Object.assign(picture.style, { width: `${photo.size[0]}px`, height: `${photo.size[1]}px`, transform });
  }
  return frame;
}
