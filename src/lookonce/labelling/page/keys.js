// The keyboard.

import { askForClass, chooseClass } from "./class_panel.js";
import { showPhotos } from "./dialogs.js";
import { byId } from "./dom.js";
import { moved, resized, shorterSide } from "./geometry.js";
import { back, confirm, skip } from "./navigation.js";
import { cancelDrag, holdSpace, isPressed } from "./pointer.js";
import { changed, page } from "./state.js";
import { boxUnderPointer, photoSize, view } from "./view.js";

const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
const ZOOM_STEP = 1.5;

const ACTIONS = {
  "enter": (event) => event.repeat || confirm(), // a key that is held down must not confirm photos unseen
  "s": skip,
  "b": back,
  "x": remove,
  "delete": remove,
  "backspace": remove,
  "z": (event) => (event.shiftKey ? page.photo.redo() : page.photo.undo()),
  "y": () => page.photo.redo(),
  "escape": () => (page.photo.selected = null),
  "c": askForClass,
  "f": view.fit,
  "+": () => view.zoom(ZOOM_STEP),
  "=": () => view.zoom(ZOOM_STEP),
  "-": () => view.zoom(1 / ZOOM_STEP),
  "[": () => page.photo.setThreshold(page.photo.threshold + 0.05),
  "]": () => page.photo.setThreshold(page.photo.threshold - 0.05),
  " ": () => holdSpace(true),
  "h": () => (page.boxesHidden = true),
  "p": showPhotos,
  "?": () => byId("help").showModal(),
};

function remove(event) {
  const { photo } = page;
  if (event.shiftKey) return photo.remove(...photo.editable.filter((box) => box.score !== undefined));
  const box = photo.selected ?? boxUnderPointer();
  if (box && !event.repeat) photo.remove(box);
}

/** Moves or resizes the selected box by a pixel of the screen. With none selected, it turns the page. */
function arrow(event, direction) {
  const { photo } = page;
  if (!photo.selected) return direction[0] && (direction[0] > 0 ? skip() : back());
  const shift = direction.map((step) => step / Math.min(1, view.scale));
  const { box } = photo.selected;
  const place = event.shiftKey ? resized(box, [2, 3], shift, photoSize()) : moved(box, shift, photoSize());
  if (shorterSide(place) < 1) return;
  if (!event.repeat) photo.checkpoint();
  photo.update(photo.selected, { box: place });
}

/** From left to right. Past the last box, the focus goes on to the buttons. */
function selectNext(event) {
  const { photo } = page;
  const boxes = photo.editable.sort((a, b) => (a.box[0] - b.box[0]) * (event.shiftKey ? -1 : 1));
  photo.selected = boxes[boxes.indexOf(photo.selected) + 1] ?? null;
  if (!photo.selected) return;
  view.reveal(photo.selected.box);
  event.preventDefault();
}

function actionFor(event, key) {
  const withCommand = (event.ctrlKey && !event.altKey) || event.metaKey; // AltGr may come as Ctrl and Alt
  if (withCommand) return ["z", "y"].includes(key) && ACTIONS[key];
  if (key in ARROWS) return !event.altKey && (() => arrow(event, ARROWS[key]));
  if (/^\d$/.test(key)) return () => chooseClass((Number(key) + 9) % 10);
  return ACTIONS[key];
}

function keyDown(event) {
  const key = event.key?.toLowerCase();
  if (!page.photo || document.querySelector("dialog[open]") || event.target.matches("input")) return;
  if (event.target.matches("button") && ["enter", " ", "tab"].includes(key)) return;
  const action = actionFor(event, key);
  if (key === "tab" && !isPressed()) selectNext(event);
  if (action) event.preventDefault();
  if (isPressed() && key === "escape") cancelDrag();
  else if (action && !isPressed()) action(event);
  changed();
}

function keyUp({ key }) {
  if (key === " ") holdSpace(false);
  if (key?.toLowerCase() === "h") page.boxesHidden = false;
  changed();
}

export function listenToKeys() {
  addEventListener("keydown", keyDown);
  addEventListener("keyup", keyUp);
  addEventListener("blur", () => [" ", "h"].forEach((key) => keyUp({ key })));
}
