// Going from photo to photo, and confirming.

import { Annotation } from "./annotation.js";
import { api } from "./api.js";
import { askForClass } from "./class_panel.js";
import { byId, showError, showMessage } from "./dom.js";
import { loadPicture } from "./pictures.js";
import { isPressed } from "./pointer.js";
import { changed, page, refresh } from "./state.js";
import { view } from "./view.js";

const TIME_TO_NOTICE = 500; // ms after late drafts appear, in which they cannot be confirmed

/** The photos that Back and Skip move along: those confirmed earlier, and then those that this tab has shown. */
let trail = [];
/** Edits that were left without confirming, by photo. */
const unsaved = new Map();
let busy = false;
let draftsCameAt = -Infinity;

const currentId = () => page.photo?.record.id;

export const canGoBack = () => trail.indexOf(currentId()) > 0;
export const hasUnsavedEdits = () => unsaved.size > 0 || Boolean(page.photo?.edited);

/** An action that is ignored while another is under way, and that reports its errors. */
function exclusive(action) {
  return async (...values) => {
    if (busy) return;
    busy = true;
    showMessage("");
    await action(...values).catch(showError);
    busy = false;
  };
}

async function show(record) {
  const picture = await loadPicture(record.id);
  if (page.photo?.edited) unsaved.set(currentId(), page.photo);
  page.photo = unsaved.get(record.id) ?? new Annotation(record);
  page.picture = picture;
  unsaved.delete(record.id);
  if (!trail.includes(record.id)) trail.push(record.id);
  history.replaceState(null, "", `#${record.id}`);
  view.fit();
  trail.slice(trail.indexOf(record.id) + 1).slice(0, 1).forEach(loadPicture);
  refresh().then(() => page.server.upcoming.forEach(loadPicture), showError);
}

/** Whether there was a photo to go to. */
async function forward() {
  const following = page.photo && trail[trail.indexOf(currentId()) + 1];
  const record = await (Number.isInteger(following) ? api.photo(following) : api.next(currentId()));
  if (!record) return false;
  if (record.id !== following) trail = trail.filter((id) => id !== record.id);
  await show(record);
  return true;
}

export const start = exclusive(async () => {
  const [photos] = await Promise.all([api.photos(), refresh()]);
  trail = photos.filter((photo) => photo.boxes !== null).map((photo) => photo.id);
  const reloaded = photos.find((photo) => location.hash === `#${photo.id}`);
  if (reloaded) return show(await api.photo(reloaded.id));
  if (await forward()) return;
  if (!trail.length) throw new Error("None of the photos can be read. The terminal says why.");
  await show(await api.photo(trail[0]));
  showMessage("Every photo has a label. The arrow keys go through them.");
});

export const open = exclusive(async (id) => show(await api.photo(id)));

export const back = exclusive(async () => {
  if (canGoBack()) await show(await api.photo(trail[trail.indexOf(currentId()) - 1]));
});

export const skip = exclusive(async () => {
  if (!await forward()) showMessage("No other photo is left to confirm.");
});

export const confirm = exclusive(async () => {
  const { photo } = page;
  if (!photo || (!photo.edited && performance.now() < draftsCameAt + TIME_TO_NOTICE)) return;
  if (photo.editable.some((box) => box.class === null)) return askForClass();
  const { id, version } = photo.record;
  const { boxes } = photo;
  try {
    const saved = await api.confirm(id, photo.editable, version);
    if (photo.boxes !== boxes) { // it was edited again meanwhile, so it stays open
      photo.record = saved;
      return changed();
    }
    page.photo = new Annotation(saved);
  } catch (error) {
    if (error.status !== 409) throw new Error(`Not saved: ${error.message}`);
    const [saved] = await Promise.all([api.photo(id), refresh()]);
    photo.takeSaved(saved);
    byId("conflict").showModal();
    return changed();
  }
  changed();
  if (!await forward()) {
    await refresh();
    byId("finish").showModal();
  }
});

/** Drafts that were not ready when the photo was opened are shown when they come, unless the user has begun. */
export async function takeLateDrafts() {
  const { photo } = page;
  const waits = () => page.photo === photo && !busy && !isPressed() && !photo.canUndo && !photo.boxes.length;
  if (!photo || photo.record.drafts || photo.record.confirmed || !waits()) return;
  const record = await api.photo(photo.record.id);
  if (!record.drafts || !waits()) return;
  page.photo = new Annotation(record);
  if (page.photo.editable.length) draftsCameAt = performance.now();
  changed();
}
