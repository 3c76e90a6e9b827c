import { get } from "./api.js";
import { $, confidence, el, messageNames, onTyped, plainReason, plural, saving, setNote } from "./dom.js";
import { List } from "./list.js";

const edits = ["PRUNE_EXECUTED", "MASKED", "RECORDED", "SUMMARIZED", "FIFO_FALLBACK", "CLIPPED"];
const editKinds = { MASKED: "mask", RECORDED: "record", SUMMARIZED: "summary" };
const clock = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });

export function eventsPanel() {
  const [kind, search] = [$("#events-kind"), $("#events-search")];
  const list = new List($("#events"), {
    route: "events",
    size: 100,
    parameters: () => ({ kind: kind.value, q: search.value }),
    // Numbers start again when the program does.
    identify: (event) => `${event.number} ${event.time} ${event.redacted}`,
    emptyText: () => kind.value || search.value.trim() ? "No event matches that."
      : "No events since the program started. If some should be here, the program is not passing them to this page.",
    createRow() {
      const node = el("li", "event");
      return { node, update: (event) => node.hasChildNodes() || draw(node, event) };
    },
  });
  kind.addEventListener("change", () => list.goTo(0));
  onTyped(search, () => list.goTo(0));
  return list;
}

function draw(node, event) {
  const time = el("time", "", clock.format(new Date(event.time)));
  time.dateTime = event.time;
  const tokens = edits.includes(event.kind) || event.tokens < 0 ? saving(event.tokens) : event.tokens && plural(event.tokens, "token");
  const facts = [event.confidence && confidence(event.confidence), tokens].filter(Boolean).join(" · ");
  const error = event.error && !event.detail?.includes(event.error) && el("span", "error", event.error);
  node.dataset.kind = event.kind;
  const detail = isLookUp(event) ? [el("span", "", lookUp(event))]
    : [event.count > 0 && el("span", "name", messageNames(event)), event.detail && el("span", "", plainReason(editKinds[event.kind], event.detail))];
  node.append(time, el("span", "kind", event.kind),
    el("span", "detail", ...detail, error, event.redacted && el("span", "note", "Text removed after an erasure")),
    el("span", "facts", facts));
}

// An automatic recall is an edit, which adds tokens. Any other is the model's call.
const isLookUp = (event) => event.kind === "RECALLED" && event.tokens >= 0;

const lookUp = (event) => `Looked up ${event.detail ? `“${event.detail}”` : "hidden text"} and found ${messageNames(event) || "nothing"}`;

const mostMisses = 10;

// showMisses lists what the model used although it would have been hidden.
export async function showMisses({ misses = 0 }) {
  const { items } = misses > 0 ? await get("events", { kind: "MISSED", limit: mostMisses }) : { items: [] };
  const latest = items.length < misses ? ` The latest ${items.length} are shown.` : "";
  setNote($("#misses p"), misses === 0 ? "None so far: no value or passage that the model used would have been hidden."
    : `The model used ${plural(misses, "piece")} of text that would have been hidden, and might have had to look ${misses === 1 ? "it" : "them"} up.${latest}`);
  $("#misses ul").replaceChildren(...items.map((event) =>
    el("li", "", el("span", "note", `From ${messageNames(event)}: `), event.redacted ? "text removed after an erasure" : `“${event.detail}”`)));
}

// showRecall keeps the model's latest look-up in sight, whichever panel is open.
export async function showRecall() {
  const event = (await get("events", { kind: "RECALLED", limit: 20 })).items.find(isLookUp);
  $("#recall").hidden = !event;
  setNote($("#recall .why"), event ? `${lookUp(event)}, at ${clock.format(new Date(event.time))}.` : "");
}
