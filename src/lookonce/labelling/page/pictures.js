// Decoded pictures. The next photos are loaded in advance, and the full resolution only when a zoom needs it.

import { api } from "./api.js";
import { showError } from "./dom.js";
import { changed, page } from "./state.js";

const KEPT = 6;
const screenCopies = new Map();
let sharpened = null; // the picture that needs no sharper one, or has been promised one

export function loadPicture(id) {
  const picture = screenCopies.get(id) ?? api.picture(id, "screen");
  picture.catch(() => screenCopies.delete(id));
  screenCopies.delete(id);
  screenCopies.set(id, picture);
  if (screenCopies.size > KEPT) screenCopies.delete(screenCopies.keys().next().value);
  return picture;
}

/** `scale` is device pixels for each of the photo's. */
export async function sharpenFor(scale) {
  const { photo, picture } = page;
  if (sharpened === picture || picture.width >= photo.record.width * Math.min(1, scale / 1.2)) return;
  sharpened = picture;
  const full = await api.picture(photo.record.id, "full").catch(showError);
  if (full && page.picture === picture) {
    page.picture = sharpened = full;
    changed();
  }
}
