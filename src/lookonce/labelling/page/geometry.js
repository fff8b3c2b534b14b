// Arithmetic on boxes [x1, y1, x2, y2] and points [x, y].

export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

const area = ([x1, y1, x2, y2]) => (x2 - x1) * (y2 - y1);

function contains([x1, y1, x2, y2], [x, y], margin) {
  return x >= x1 - margin && x <= x2 + margin && y >= y1 - margin && y <= y2 + margin;
}

/** The smallest box at a point, so that one inside another can be reached. */
export function boxAt(boxes, point, margin) {
  const under = boxes.filter(({ box }) => contains(box, point, margin));
  return under.sort((a, b) => area(a.box) - area(b.box))[0] ?? null;
}

/** The indices of the edges that a drag from `point` would move: none inside the box, and null outside it. */
export function edgesAt(box, point, reach) {
  if (!contains(box, point, reach)) return null;
  return [0, 1].flatMap((axis) => {
    const inner = Math.min(reach, (box[axis + 2] - box[axis]) / 4); // a small box keeps a middle to be moved by
    if (point[axis] < box[axis] + inner) return [axis];
    return point[axis] > box[axis + 2] - inner ? [axis + 2] : [];
  });
}

/** With those edges shifted, inside a photo of `size`. An edge may pass the opposite one. */
export function resized(box, edges, shift, size) {
  const [x1, y1, x2, y2] = box.map((value, edge) =>
    clamp(edges.includes(edge) ? value + shift[edge % 2] : value, 0, size[edge % 2])
  );
  return [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)];
}

export function moved(box, shift, size) {
  const allowed = shift.map((value, axis) => clamp(value, -box[axis], size[axis] - box[axis + 2]));
  return box.map((value, edge) => value + allowed[edge % 2]);
}

export const shorterSide = ([x1, y1, x2, y2]) => Math.min(x2 - x1, y2 - y1);
