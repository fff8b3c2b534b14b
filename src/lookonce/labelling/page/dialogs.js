// The dialog that lists the photos, and the one that gives the command to train.

import { api } from "./api.js";
import { byId, counted, element, focusStage, showError } from "./dom.js";
import { hasUnsavedEdits, open } from "./navigation.js";
import { page } from "./state.js";

const MAX_LISTED = 300;
let photos = [];

export async function showPhotos() {
  photos = await api.photos().catch(showError) ?? [];
  renderPhotos();
  byId("photos").showModal();
}

function photoButton({ id, name, boxes }) {
  const choose = () => {
    byId("photos").close();
    open(id);
  };
  return element(
    "button",
    { title: name, onclick: choose },
    element("img", { loading: "lazy", alt: "", src: `api/photos/${id}/small.jpg` }),
    element("span", { className: "name", textContent: name }),
    element("span", { className: "chip saved", hidden: boxes === null }, counted(boxes ?? 0, "box", "boxes")),
  );
}

function renderPhotos() {
  const wanted = byId("photo-filter").value.toLowerCase();
  const found = photos.filter((photo) => photo.name.toLowerCase().includes(wanted));
  byId("photo-grid").replaceChildren(...found.slice(0, MAX_LISTED).map(photoButton));
  byId("photo-more").hidden = found.length <= MAX_LISTED;
  byId("photo-more").textContent = `And ${counted(found.length - MAX_LISTED, "more photo")}. Type a name to find one.`;
}

export function renderFinish() {
  const { confirmed, total, command } = page.server;
  const all = confirmed === total;
  byId("finish-title").textContent = `${all ? "All" : `${confirmed} of`} ${counted(total, "photo")} confirmed`;
  byId("finish-text").textContent = [
    all ? "The labels are saved." : "Their labels are saved, and training leaves the other photos out.",
    hasUnsavedEdits() ? "Changes that you have not confirmed are not saved." : "",
    "To train a detector, press Ctrl-C in the terminal and run:",
  ].join(" ");
  if (byId("command").textContent !== command) byId("command").textContent = command;
}

export function listenToDialogs() {
  byId("show-photos").onclick = showPhotos;
  byId("show-help").onclick = () => byId("help").showModal();
  byId("show-finish").onclick = () => byId("finish").showModal();
  byId("photo-filter").oninput = renderPhotos;
  byId("photo-filter").addEventListener("keydown", ({ key }) => {
    if (key === "Enter") byId("photo-grid").firstChild?.click();
  });
  byId("copy").onclick = async () => {
    await navigator.clipboard.writeText(page.server.command);
    byId("copy").textContent = "Copied";
  };
  for (const dialog of document.querySelectorAll("dialog")) dialog.addEventListener("close", focusStage);
}
