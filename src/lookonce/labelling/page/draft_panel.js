// How good the drafts have been, and what the model is doing.

import { byId, counted, element, focusStage } from "./dom.js";
import { changed, page } from "./state.js";

const ACTIVITIES = {
  starting: "Starting",
  waiting: "Waiting",
  learning: "Learning",
  ready: "Up to date",
  failed: "Off",
};
const TRENDS = {
  early: "Dashed boxes are drafts. Correct them and confirm, and the next ones get better.",
  rising: "More photos should still make them better.",
  level: "They have stopped getting better. This is a good time to finish and train.",
  good: "They are nearly always right. This is a good time to finish and train.",
};

let shownHistory = "";

const percent = (share) => `${Math.round(100 * share)}%`;

function advice({ activity, quality }) {
  if (activity.state === "failed") return `Labels are still saved, but there are no drafts: ${activity.reason}`;
  if (quality.photos || page.photo?.record.drafts) return TRENDS[quality.trend];
  return "A model learns from each photo that you confirm, and soon drafts the boxes for you.";
}

export function renderDrafts() {
  const { activity, quality } = page.server;
  Object.assign(byId("activity"), { textContent: ACTIVITIES[activity.state], className: activity.state });
  byId("saved").hidden = byId("history").hidden = !quality.photos;
  byId("saved-share").textContent = percent(quality.saved);
  byId("saved-text").textContent = `of the work saved on the last ${counted(quality.photos, "photo")}`;
  const isTimeToStop = ["level", "good"].includes(quality.trend) && activity.state !== "failed";
  Object.assign(byId("advice"), { textContent: advice(page.server), className: isTimeToStop ? "stop" : "" });
  byId("amount").hidden = !page.photo?.record.drafts;
  byId("threshold").value = -page.photo?.threshold; // the slider runs from few drafts to many
  if (shownHistory === String(quality.each)) return;
  shownHistory = String(quality.each);
  byId("history").replaceChildren(
    ...quality.each.map((share) => element("div", { title: percent(share), style: `height: ${percent(share)}` })),
  );
}

export function listenToThreshold() {
  byId("threshold").addEventListener("input", (event) => {
    page.photo.setThreshold(-event.target.value);
    changed();
  });
  byId("threshold").addEventListener("pointerup", () => setTimeout(focusStage));
}
