// Drawing the stage. The photo has a canvas of its own, which is redrawn only when the view changes.

import { byId } from "./dom.js";
import { sharpenFor } from "./pictures.js";
import { classColour, className, page } from "./state.js";
import { boxUnderPointer, photoSize, stageSize, view } from "./view.js";

const NAMED_BOXES = 25; // with more than this in sight, only the selected box and the one under the mouse are named
const TAG_HEIGHT = 18;
const DARK = "#0c0e12";

let drawn = [];

export function drawStage() {
  if (!page.photo) return;
  const wanted = [page.picture, view.scale, ...view.offset, ...stageSize(), devicePixelRatio];
  if (wanted.some((value, index) => value !== drawn[index])) drawPicture(cleared("picture"));
  drawn = wanted;
  const context = cleared("overlay");
  if (page.boxesHidden) return;
  drawGuides(context);
  drawBoxes(context);
}

/** A canvas's context, in CSS pixels. */
function cleared(id) {
  const canvas = byId(id);
  const [width, height] = stageSize().map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

function rectangle(box) {
  const [x1, y1, x2, y2] = view.toStage(box);
  return [x1, y1, x2 - x1, y2 - y1];
}

function drawPicture(context) {
  context.imageSmoothingEnabled = view.scale < 8; // far in, single pixels are easier to aim at
  context.drawImage(page.picture, ...rectangle([0, 0, ...photoSize()]));
  sharpenFor(view.scale * devicePixelRatio);
}

/** Lines through the mouse show where a new box's edges will touch the object. */
function drawGuides(context) {
  if (!page.pointer || page.dragging || byId("stage").style.cursor !== "crosshair") return;
  const [x, y] = page.pointer.map(Math.floor);
  const [width, height] = stageSize();
  for (const [colour, shift] of [["#0005", 1], ["#fff8", 0]]) {
    context.fillStyle = colour;
    context.fillRect(x + shift, 0, 1, height);
    context.fillRect(0, y + shift, width, 1);
  }
}

function drawBoxes(context) {
  const { photo } = page;
  const [left, top, right, bottom] = [...view.toPhoto([0, 0]), ...view.toPhoto(stageSize())];
  const inSight = [...photo.boxes.filter((box) => box.ignored), ...photo.editable]
    .filter(({ box }) => box[2] > left && box[0] < right && box[3] > top && box[1] < bottom);
  const active = [page.dragging ? null : boxUnderPointer(), photo.selected].filter(Boolean);
  for (const box of inSight) drawBox(context, box, active.includes(box));
  const others = inSight.length > NAMED_BOXES ? [] : inSight.filter((box) => !active.includes(box));
  for (const box of others) drawTag(context, box, false);
  for (const box of page.dragging ? [] : active) drawTag(context, box, true);
  if (photo.selected) drawHandles(context, photo.selected);
}

/** A draft is dashed, and a crowd or a difficult object is dotted. */
function drawBox(context, box, active) {
  const place = rectangle(box.box);
  const colour = box.ignored ? "#98a2b3" : classColour(box.class);
  if (active) {
    Object.assign(context, { fillStyle: colour, globalAlpha: 0.16 }).fillRect(...place);
    context.globalAlpha = 1;
  }
  context.setLineDash(box.ignored ? [2, 3] : box.score === undefined ? [] : [8, 4]);
  Object.assign(context, { strokeStyle: "#0008", lineWidth: 4 }).strokeRect(...place); // so that it shows on any colour
  Object.assign(context, { strokeStyle: colour, lineWidth: 2 }).strokeRect(...place);
}

function drawTag(context, box, active) {
  const note = box.ignored ? " (ignored)" : active && box.score ? ` ${Math.round(100 * box.score)}%` : "";
  const text = className(box.class) + note;
  const [x, y, boxWidth] = rectangle(box.box);
  context.font = "600 12px system-ui, sans-serif";
  const width = context.measureText(text).width + 10;
  if (!active && width > 2 * boxWidth) return; // it would hide a small object's neighbours
  const [left, top] = [Math.max(0, Math.min(x - 1, stageSize()[0] - width)), Math.max(0, y - TAG_HEIGHT)];
  context.fillStyle = box.ignored ? "#98a2b3" : classColour(box.class);
  context.beginPath();
  context.roundRect(left, top, width, TAG_HEIGHT, [4, 4, 0, 0]);
  context.fill();
  context.fillStyle = DARK;
  context.fillText(text, left + 5, top + 13);
}

function drawHandles(context, { box }) {
  const [x, y, width, height] = rectangle(box);
  const steps = (side) => (side > 40 ? [0, 0.5, 1] : [0, 1]);
  context.setLineDash([]);
  Object.assign(context, { fillStyle: "#fff", strokeStyle: DARK, lineWidth: 1 });
  for (const across of steps(width)) {
    for (const down of steps(height).filter((down) => down !== 0.5 || across !== 0.5)) {
      context.beginPath();
      context.arc(x + across * width, y + down * height, Math.min(width, height) > 20 ? 4 : 2.5, 0, 2 * Math.PI);
      context.fill();
      context.stroke();
    }
  }
}
