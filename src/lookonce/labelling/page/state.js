// What the whole page shares, and the redrawing that follows a change to it.

import { api } from "./api.js";

export const page = {
  /** The server's latest answer to `state`. */
  server: null,
  /** The open photo's Annotation, and its decoded picture. */
  photo: null,
  picture: null,
  /** The class of the next box that is drawn. */
  currentClass: 0,
  /** Where the mouse is over the stage, in CSS pixels, and whether it is dragging. */
  pointer: null,
  dragging: false,
  boxesHidden: false,
};

const renderers = [];
let scheduled = false;

export const onChange = (render) => renderers.push(render);

/** Redraw once, before the next frame. */
export function changed() {
  if (scheduled) return;
  scheduled = true;
  requestAnimationFrame(() => {
    scheduled = false;
    for (const render of page.server ? renderers : []) render();
  });
}

export async function refresh() {
  const server = await api.state();
  if (JSON.stringify(server) === JSON.stringify(page.server)) return;
  page.server = server;
  changed();
}

/** A box's class is a number, or the name of a class that only the model has, or null until it is named. */
export function className(boxClass) {
  return typeof boxClass === "number" ? page.server.classes[boxClass]?.name ?? "" : boxClass ?? "unnamed";
}

/** Steps of the golden angle keep the hues of neighbouring classes far apart. */
export function classColour(boxClass) {
  return typeof boxClass === "number" ? `hsl(${(40 + boxClass * 137.5) % 360} 95% 64%)` : "#e8ebf1";
}
