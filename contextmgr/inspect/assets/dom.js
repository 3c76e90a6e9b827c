export const $ = (selector, within = document) => within.querySelector(selector);

// Children that are strings become text nodes. Nothing on this page is ever
// parsed as markup.
export function el(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

export function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export function button(className, text, onClick) {
  const node = el("button", className, text);
  node.type = "button";
  node.addEventListener("click", onClick);
  return node;
}

// Writing the same text again would clear a selection and wake a screen reader.
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function setNote(node, text) {
  setText(node, text);
  node.hidden = !text;
}

// ignoreDoubleClicks drops the second click of a pair on these controls: by then
// something else may be under the pointer. Some phones do not count taps.
export function ignoreDoubleClicks(selector) {
  let last = { timeStamp: -Infinity };
  addEventListener("click", (event) => {
    const near = Math.hypot(event.clientX - last.clientX, event.clientY - last.clientY) < 24;
    const second = event.detail > 1 || (event.pointerType === "touch" && near && event.timeStamp - last.timeStamp < 500);
    last = event;
    if (!second || !event.target.closest(selector)) return;
    event.preventDefault();
    event.stopPropagation();
  }, { capture: true });
}

export function excerpt(spans) {
  const node = el("p", "excerpt", ...spans.map(({ text, marked }) => (marked ? el("mark", "", text) : text)));
  node.dir = "auto";
  return node;
}

// A button that is truly disabled would drop the keyboard's focus.
export function setEnabled(node, enabled) {
  node.setAttribute("aria-disabled", !enabled);
}

export function onTyped(input, react) {
  let timer;
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(react, 150);
  });
}

let toastTimer;
export function toast(text, failed = false) {
  const node = $("#toast");
  node.textContent = text;
  node.classList.toggle("failed", failed);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => node.replaceChildren(), failed ? 10_000 : 4_000);
}

// would picks the words for what happened or, when Winnow only observes, for what would have.
export const would = (did, wouldHave) => (document.body.classList.contains("observing") ? wouldHave : did);

const whole = new Intl.NumberFormat("en");
export const number = (n) => whole.format(n);
export const plural = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
export const messageName = (id) => `msg:${String(id).padStart(3, "0")}`;
export const netTokens = (n) => `${number(Math.abs(n))} ${n < 0 ? would("extra", "would have been added") : would("saved", "would have been saved")}`;
export const confidence = (c) => `confidence ${Number(c.toFixed(2))}`;
export const saving = (n) => `${would("", "would have ")}${n < 0 ? "added" : "saved"} ${plural(Math.abs(n), "token")}`;

export function messageNames({ ids, count }) {
  const listed = count > 3 ? ids.slice(0, 2) : ids;
  return listed.map(messageName).join(", ") + (count > 3 ? ` and ${number(count - 2)} more` : "");
}

const calendar = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
export const moment = (time) => calendar.format(new Date(time));

const editNames = {
  prune: "Pruned", mask: "Shortened", summary: "Summarised", drop: "Dropped",
  clip: "Clipped", recall: "Recalled", restore: "Restored", record: "Hidden", notes: "Notes",
};
export function editName(kind) {
  const name = editNames[kind] ?? kind;
  return kind === "notes" ? name : would(name, `Would have ${name.toLowerCase()}`);
}

// The reasons that the library gives for these are in its own terms.
const plainReasons = {
  mask: "To make room, one line takes the place of old tool output.",
  record: "To make room, older messages give way to a note of their key facts.",
  summary: "To make room, the oldest messages give way to a summary.",
};
export const plainReason = (kind, reason) => plainReasons[kind] ?? reason;

// origin tells apart conversations that have one name, or one first request.
export const origin = ({ name, account, branch }) => [account && `account ${account}`, branch && `${name ? "branch" : "no name, ID"} ${branch}`]
  .filter(Boolean).join(" · ");
