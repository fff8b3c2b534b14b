// One photo's boxes while they are edited, with undo.
//
// A box is {box: [x1, y1, x2, y2], class} in the photo's pixels. A draft also has a `score`, until it is edited. Neither
// a box nor the list of them is ever changed in place, so an undo step is just an earlier list.

export class Annotation {
  #past = [];
  #future = [];
  #loaded;

  constructor(record) {
    this.record = record;
    this.threshold = record.drafts?.threshold ?? 0;
    this.boxes = this.#loaded = [...record.boxes, ...(record.drafts?.boxes ?? [])];
    this.selected = null;
  }

  get edited() {
    return this.boxes !== this.#loaded;
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  /** The boxes that confirming would save. Crowds and difficult objects are only shown. */
  get editable() {
    return this.boxes.filter((box) => !box.ignored && (box.score ?? 1) >= this.threshold);
  }

  /** Start an undo step, which takes in every change until the next one. */
  checkpoint() {
    this.#past.push(this.boxes);
    this.#future = [];
  }

  add(box) {
    this.boxes = [...this.boxes, box];
    this.selected = box;
  }

  update(box, changes) {
    const updated = { box: box.box, class: box.class, ...changes };
    this.boxes = this.boxes.map((each) => (each === box ? updated : each));
    if (this.selected === box) this.selected = updated;
  }

  remove(...boxes) {
    if (!boxes.length) return;
    this.checkpoint();
    const gone = new Set(boxes);
    this.#show(this.boxes.filter((box) => !gone.has(box)));
  }

  setThreshold(threshold) {
    this.threshold = Math.min(0.9, Math.max(0.05, threshold));
    this.#show(this.boxes);
  }

  undo() {
    if (!this.canUndo) return;
    this.#future.push(this.boxes);
    this.#show(this.#past.pop());
  }

  redo() {
    if (!this.#future.length) return;
    this.#past.push(this.boxes);
    this.#show(this.#future.pop());
  }

  /** Drop the current undo step, so that it cannot be redone. */
  cancel() {
    this.#show(this.#past.pop());
  }

  /** Take the label that someone else has saved. An undo brings back the boxes that were here. */
  takeSaved(record) {
    this.checkpoint();
    this.record = record;
    this.#show(this.#loaded = record.boxes);
  }

  #show(boxes) {
    this.boxes = boxes;
    if (!this.editable.includes(this.selected)) this.selected = null;
  }
}
