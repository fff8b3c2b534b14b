// The page on which to drop a photo. Names come from models and users, so they are only ever set as text.

const byId = (id) => document.getElementById(id);
let photo = null;
let photoUrl = null;
let latestRequest = 0;

function setStatus(text, isError = false) {
  byId("status").textContent = text;
  byId("status").classList.toggle("error", isError);
}

async function callApi(path, options = {}) {
  const key = byId("key").value.trim();
  const response = await fetch(path, { ...options, headers: key ? { Authorization: `Bearer ${key}` } : {} });
  if (response.status === 401) {
    byId("key-row").hidden = false;
    throw new Error(key ? "That key is wrong." : "Enter the key first.");
  }
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

async function describeModel() {
  try {
    const { name, classes, conf } = await callApi("model");
    const more = classes.length > 20 ? ` and ${classes.length - 20} more` : "";
    byId("model").textContent = `${name} finds ${classes.slice(0, 20).join(", ")}${more}.`;
    byId("conf").value = conf;
    showConf();
    setStatus("");
    await predict();
  } catch (error) {
    setStatus(error.message, true);
  }
}

function showConf() {
  byId("conf-text").textContent = byId("conf").valueAsNumber.toFixed(2);
}

function choose(file) {
  if (!file) return;
  URL.revokeObjectURL(photoUrl);
  [photo, photoUrl] = [file, URL.createObjectURL(file)];
  byId("result").hidden = true;
  predict();
}

async function predict() {
  if (!photo) return;
  const request = ++latestRequest;
  const body = new FormData();
  body.append("file", photo);
  setStatus("Looking…");
  try {
    const record = await callApi(`predict?conf=${byId("conf").value}`, { method: "POST", body });
    if (request === latestRequest) show(record);
  } catch (error) {
    if (request === latestRequest) setStatus(error.message, true);
  }
}

function show(record) {
  const { width, height, detections } = record;
  const image = Object.assign(new Image(), { src: photoUrl, alt: record.source });
  image.onerror = () => image.remove(); // a browser cannot show every kind, such as TIFF, so the boxes go on grey
  const picture = byId("picture");
  picture.style.aspectRatio = `${width} / ${height}`;
  picture.style.maxWidth = `${75 * width / height}vh`;
  picture.replaceChildren(image, ...detections.map((each) => drawBox(each, width, height)).reverse());
  byId("json").textContent = JSON.stringify(record, null, 2);
  byId("result").hidden = false;

  const counts = new Map();
  for (const { name } of detections) counts.set(name, (counts.get(name) ?? 0) + 1);
  setStatus(
    `${record.source}: ${[...counts].map(([name, count]) => `${count} ${name}`).join(", ") || "nothing found"}`,
  );
}

function drawBox({ box: [x1, y1, x2, y2], score, class_id, name }, width, height) {
  const box = document.createElement("div");
  box.className = "box";
  box.style.inset = [y1 / height, 1 - x2 / width, 1 - y2 / height, x1 / width].map((share) => `${100 * share}%`).join(
    " ",
  );
  box.style.setProperty("--colour", `hsl(${0.08 + 0.618 * class_id}turn 100% 72%)`);
  box.appendChild(document.createElement("span")).textContent = `${name} ${score.toFixed(2)}`;
  return box;
}

byId("file").onchange = (event) => {
  choose(event.target.files[0]);
  event.target.value = ""; // so that the same file can be chosen again
};
byId("conf").oninput = showConf;
byId("conf").onchange = predict;
byId("key").onchange = describeModel;
document.onpaste = (event) => choose(event.clipboardData.files[0]);
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  choose(event.dataTransfer.files[0]);
};
describeModel();
