// The list of classes: choosing, adding and renaming.

import { api } from "./api.js";
import { byId, element, focusStage, showError, showMessage } from "./dom.js";
import { changed, classColour, page, refresh } from "./state.js";

let shown = ""; // what the list was last built from
let renaming = false;

export const askForClass = () => byId("class-name").focus();

/** For the next boxes, the selected one, and any that have no class yet. */
export function chooseClass(id) {
  if (id >= page.server.classes.length) return;
  page.currentClass = id;
  const { photo } = page;
  const boxes = photo?.editable.filter((box) => box.class === null || (box === photo.selected && box.class !== id));
  if (boxes?.length) photo.checkpoint();
  for (const box of boxes ?? []) photo.update(box, { class: id });
  changed();
}

async function addClass(event) {
  event.preventDefault();
  const input = byId("class-name");
  if (!input.value.trim()) return;
  const { id } = await api.addClass(input.value);
  await refresh();
  chooseClass(id);
  input.value = "";
  showMessage("");
  focusStage();
}

function startRenaming(item, id) {
  const input = element("input", { value: page.server.classes[id].name, maxLength: 100, ariaLabel: "New name" });
  input.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (event.key === "Escape") input.value = "";
    if (event.key === "Escape" || event.key === "Enter") focusStage();
  });
  input.addEventListener("blur", async () => {
    showMessage("");
    if (input.value.trim()) await api.renameClass(id, input.value).then(refresh).catch(showError);
    [renaming, shown] = [false, ""];
    changed();
  });
  renaming = true;
  item.replaceChildren(input);
  input.focus();
  input.select();
}

function classItem({ name, boxes }, id, here) {
  const choose = element(
    "button",
    { className: "choose", title: name, onclick: () => chooseClass(id) },
    element("kbd", { textContent: id < 10 ? (id + 1) % 10 : "" }),
    element("span", { className: "name", textContent: name }),
    element("span", { className: "boxes", textContent: `${here} / ${boxes.toLocaleString()}` }),
  );
  const rename = element("button", { className: "rename", textContent: "Rename" });
  const item = element("li", { className: id === page.currentClass ? "current" : "" }, choose, rename);
  rename.onclick = () => startRenaming(item, id);
  item.style.setProperty("--colour", classColour(id));
  return item;
}

export function renderClasses() {
  const { classes } = page.server;
  const here = classes.map(() => 0);
  for (const box of page.photo?.editable ?? []) if (box.class in here) here[box.class]++;
  const contents = JSON.stringify([classes, here, page.currentClass]);
  if (renaming || contents === shown) return;
  shown = contents;
  byId("classes").replaceChildren(...classes.map((each, id) => classItem(each, id, here[id])));
  byId("class-names").replaceChildren(...classes.map(({ name }) => element("option", { value: name })));
  byId("class-name").placeholder = classes.length ? "Add or find a class" : "Name the first class";
}

export function listenToClassForm() {
  byId("class-form").addEventListener("submit", (event) => addClass(event).catch(showError));
  byId("class-name").addEventListener("keydown", (event) => event.key === "Escape" && focusStage());
}
