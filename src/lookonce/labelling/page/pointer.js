// The mouse on the stage: drawing, selecting, moving, resizing, deleting, zooming and panning.

import { askForClass } from "./class_panel.js";
import { byId, focusStage } from "./dom.js";
import { edgesAt, moved, resized, shorterSide } from "./geometry.js";
import { changed, page } from "./state.js";
import { boxUnderPointer, photoSize, view } from "./view.js";

// In CSS pixels.
const REACH = 7; // of an edge
const CLICK = 4; // a shorter drag is a click
const CURSORS = {
  "": "move",
  "0": "ew-resize",
  "2": "ew-resize",
  "1": "ns-resize",
  "3": "ns-resize",
  "0,1": "nwse-resize",
  "2,3": "nwse-resize",
  "2,1": "nesw-resize",
  "0,3": "nesw-resize",
};

const stage = byId("stage");
let drag = null; // from a press to its release
let spaceHeld = false;

export function holdSpace(held) {
  spaceHeld = held;
  stage.style.cursor = held ? "grab" : "crosshair";
  changed();
}

export function cancelDrag() {
  if (page.dragging && !drag.pans) page.photo.cancel();
  drag = null;
  page.dragging = false;
  changed();
}

/** Which edges of the selected box a drag from here would move, or null if it would draw a new box. */
function grip(event) {
  const { selected } = page.photo;
  return selected && !event.shiftKey ? edgesAt(selected.box, view.toPhoto(page.pointer), REACH / view.scale) : null;
}

function track(event) {
  const { left, top } = stage.getBoundingClientRect();
  page.pointer = [event.clientX - left, event.clientY - top];
}

function press(event) {
  if (drag) return cancelDrag();
  event.preventDefault();
  focusStage();
  if (event.button === 2) return page.photo.remove(...[boxUnderPointer()].filter(Boolean));
  const edges = grip(event);
  const start = view.toPhoto(page.pointer);
  const pans = event.button === 1 || spaceHeld;
  const box = edges ? page.photo.selected.box : [...start, ...start];
  drag = { photo: page.photo, start, box, edges: edges ?? [2, 3], draws: !edges, pans };
  stage.setPointerCapture(event.pointerId);
}

function move(event) {
  if (!drag) {
    stage.style.cursor = spaceHeld ? "grab" : CURSORS[grip(event)] ?? "crosshair";
    return;
  }
  const { photo } = page;
  const shift = view.toPhoto(page.pointer).map((value, axis) => value - drag.start[axis]);
  if (drag.pans) {
    page.dragging = true;
    return view.pan(shift.map((value) => value * view.scale));
  }
  if (!page.dragging) {
    if (Math.hypot(...shift) * view.scale < (drag.edges.length && !drag.draws ? 1 : CLICK)) return;
    page.dragging = true;
    photo.checkpoint();
    if (drag.draws) photo.add({ box: drag.box, class: page.server.classes.length ? page.currentClass : null });
  }
  const { box, edges } = drag;
  const place = edges.length ? resized(box, edges, shift, photoSize()) : moved(box, shift, photoSize());
  photo.update(photo.selected, { box: place });
}

function release() {
  const { photo } = page;
  if (drag && !drag.pans) {
    if (!page.dragging) photo.selected = boxUnderPointer();
    else if (shorterSide(photo.selected.box) < Math.min(1, CLICK / view.scale)) photo.cancel();
    else if (photo.selected.class === null) askForClass();
  }
  drag = null;
  page.dragging = false;
}

function zoom(event) {
  event.preventDefault();
  const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
  view.zoom(Math.exp(-pixels * (event.ctrlKey && Math.abs(pixels) < 50 ? 0.01 : 0.002))); // a pinch sets ctrlKey
}

export function listenToPointer() {
  const handlers = {
    pointerdown: press,
    pointermove: move,
    pointerup: release,
    pointercancel: cancelDrag,
    wheel: zoom,
  };
  for (const [type, handle] of Object.entries(handlers)) {
    stage.addEventListener(type, (event) => {
      if (!page.photo) return;
      if (drag && drag.photo !== page.photo) [drag, page.dragging] = [null, false];
      track(event);
      handle(event);
      changed();
    }, { passive: false });
  }
  stage.addEventListener("pointerleave", () => {
    page.pointer = null;
    changed();
  });
  stage.addEventListener("contextmenu", (event) => event.preventDefault());
  new ResizeObserver(() => page.photo && view.fit()).observe(stage);
}

export const isPressed = () => drag !== null;
