// Starts the page, and keeps its header and footer up to date.

import { drawStage } from "./canvas.js";
import { listenToClassForm, renderClasses } from "./class_panel.js";
import { listenToDialogs, renderFinish } from "./dialogs.js";
import { byId, counted, focusStage, showError, showMessage } from "./dom.js";
import { listenToThreshold, renderDrafts } from "./draft_panel.js";
import { listenToKeys } from "./keys.js";
import { back, canGoBack, confirm, hasUnsavedEdits, skip, start, takeLateDrafts } from "./navigation.js";
import { listenToPointer } from "./pointer.js";
import { changed, onChange, page, refresh } from "./state.js";
import { view } from "./view.js";

const POLL_MS = 600;

/** Setting a text to what it is would still lay the page out again, at each move of the mouse. */
function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

function renderBars() {
  const { server, photo } = page;
  setText("folder", server.folder);
  setText("count", `${server.confirmed.toLocaleString()} of ${server.total.toLocaleString()} confirmed`);
  Object.assign(byId("progress"), { max: server.total, value: server.confirmed });
  if (!photo) return;
  const boxes = photo.editable.length;
  setText("name", photo.record.name);
  setText("status", photo.edited ? "Changed, not saved" : "Saved");
  Object.assign(byId("status"), { hidden: !photo.record.confirmed, className: photo.edited ? "chip" : "chip saved" });
  setText("zoom", `${Math.round(100 * view.scale)}%`);
  setText("confirm-text", boxes ? `Confirm ${counted(boxes, "box", "boxes")}` : "Confirm as empty");
  byId("back").disabled = !canGoBack();
  byId("undo").disabled = !photo.canUndo;
  setText("hint", hint(server, photo));
  byId("hint").hidden = !byId("hint").textContent;
}

/** Leads a new user through the first photo. */
function hint(server, photo) {
  if (page.dragging) return "";
  if (photo.editable.some((box) => box.class === null)) return "Type what this is, and press Enter.";
  if (server.confirmed) return "";
  return photo.editable.length ? "When every object has a box, press Enter." : "Drag a box around each object.";
}

async function poll(wasLost = false) {
  let isLost = false;
  try {
    await refresh();
    await takeLateDrafts();
    if (wasLost) showMessage("");
  } catch (error) {
    isLost = true;
    showError(error);
  }
  setTimeout(poll, POLL_MS, isLost);
}

function listenToButtons() {
  const actions = { back, skip, confirm, undo: () => page.photo?.undo(), fit: () => page.photo && view.fit() };
  for (const [id, action] of Object.entries(actions)) byId(id).onclick = () => action();
  // After a click of the mouse, Enter should confirm, and not press that button again.
  addEventListener("click", (event) => {
    if (event.detail && document.activeElement.matches("body, button")) focusStage();
    changed();
  });
}

[drawStage, renderBars, renderClasses, renderDrafts, renderFinish].forEach(onChange);
for (
  const listen of [
    listenToPointer,
    listenToKeys,
    listenToButtons,
    listenToClassForm,
    listenToThreshold,
    listenToDialogs,
  ]
) {
  listen();
}
addEventListener("beforeunload", (event) => hasUnsavedEdits() && event.preventDefault());
focusStage();
await start();
poll();
