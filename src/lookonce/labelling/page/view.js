// Zoom and pan: where the photo lies on the stage. A photo's pixel p is at p · scale + offset, in CSS pixels.

import { byId } from "./dom.js";
import { boxAt, clamp } from "./geometry.js";
import { changed, page } from "./state.js";

const MARGIN = 20;
const MAX_SCALE = 32;

export const stageSize = () => [byId("stage").clientWidth, byId("stage").clientHeight];
export const photoSize = () => [page.photo.record.width, page.photo.record.height];

function fittingScale() {
  return Math.min(...stageSize().map((side, axis) => Math.max(1, side - 2 * MARGIN) / photoSize()[axis]));
}

export const view = {
  scale: 1,
  offset: [0, 0],

  toPhoto: (point) => point.map((value, axis) => (value - view.offset[axis]) / view.scale),
  toStage: (values) => values.map((value, index) => value * view.scale + view.offset[index % 2]),

  fit() {
    view.scale = fittingScale();
    view.offset = stageSize().map((side, axis) => (side - photoSize()[axis] * view.scale) / 2);
    changed();
  },

  /** What is at `point` stays there. */
  zoom(factor, point = page.pointer ?? stageSize().map((side) => side / 2)) {
    const scale = Math.min(MAX_SCALE, view.scale * factor);
    if (scale <= fittingScale()) return view.fit();
    view.offset = view.toPhoto(point).map((value, axis) => point[axis] - value * scale);
    view.scale = scale;
    changed();
  },

  /** The photo's edge stops at the middle of the stage. */
  pan(shift) {
    view.offset = stageSize().map((side, axis) =>
      clamp(view.offset[axis] + shift[axis], side / 2 - photoSize()[axis] * view.scale, side / 2)
    );
    changed();
  },

  reveal(box) {
    const corners = view.toStage(box);
    if (corners.every((value, edge) => value >= 0 && value <= stageSize()[edge % 2])) return;
    view.pan(stageSize().map((side, axis) => (side - corners[axis] - corners[axis + 2]) / 2));
  },
};

export function boxUnderPointer() {
  return page.pointer && boxAt(page.photo.editable, view.toPhoto(page.pointer), 3 / view.scale);
}
