// Small helpers for the document. Text is only ever set as text, because names come from users' files.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function counted(count, one, many = `${one}s`) {
  return `${count.toLocaleString()} ${count === 1 ? one : many}`;
}

let messageTimer;

/** A note goes away by itself. An error stays until the next message, and an empty text clears it. */
export function showMessage(text, kind = "note") {
  clearTimeout(messageTimer);
  Object.assign(byId("message"), { textContent: text, className: kind, hidden: !text });
  if (text && kind === "note") messageTimer = setTimeout(showMessage, 4000, "");
}

export const showError = (error) => showMessage(error.message, "error");

export const focusStage = () => byId("stage").focus();
