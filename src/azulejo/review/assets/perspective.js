// Four corners as a plane in perspective. They run clockwise from the top left, which is 0, 0 on the plane.

export const UNIT = [[0, 0], [1, 0], [1, 1], [0, 1]];
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

export function plane(corners) {
  const [origin, right, far, below] = corners.map(([x, y]) => [x, y, 1]);
  // The depths at which the four corners make a parallelogram.
  const volume = dot(cross(right, below), far);
  const depths = [dot(cross(origin, below), far) / volume, dot(cross(right, origin), far) / volume];
  const [across, down] = [right, below].map((corner, axis) => corner.map((value, at) => value * depths[axis] - origin[at]));
  const inverse = [cross(down, origin), cross(origin, across), cross(across, down)];
  const flat = ([x, y, depth]) => [x / depth, y / depth];
  return {
    toPhoto: ([u, v]) => flat(origin.map((value, at) => value + u * across[at] + v * down[at])),
    toPlane: ([x, y]) => flat(inverse.map((row) => dot(row, [x, y, 1]))),
  };
}

export function isConvex(corners) {
  const turns = corners.map(([x, y], at) => {
    const [next, last] = [corners[(at + 1) % 4], corners[(at + 3) % 4]];
    return Math.sign((next[0] - x) * (last[1] - y) - (next[1] - y) * (last[0] - x));
  });
  return new Set(turns).size === 1 && turns[0] !== 0;
}

// How far an outline's corners have moved, at most, as a share of its side.
export const strays = (before, after) => Math.max(...before.map((corner, at) => distance(corner, after[at]))) / distance(before[0], before[1]);
