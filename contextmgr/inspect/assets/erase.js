import { change, get } from "./api.js";
import { confirmed } from "./confirm.js";
import { el, excerpt, messageName, messageNames, number, plural } from "./dom.js";

const mostRepeats = 20;

// eraseWithCare also offers the messages that would keep some of the words.
export async function eraseWithCare(id) {
  const { items, total } = await get("repeats", { id, limit: mostRepeats });
  const boxes = items.map((item) => Object.assign(el("input"), { type: "checkbox", value: item.id }));
  const rows = items.map((item, i) => el("li", "", el("label", "", boxes[i],
    el("div", "", el("span", "note", `${messageName(item.id)} · ${item.role}`), excerpt(item.excerpt)))));
  const closest = total > items.length ? ` These are the closest ${number(items.length)}.` : "";
  const others = total === 0 ? [] : [
    el("p", "others", `Some of its words are also in ${plural(total, "other message")}, and will stay there.${closest} Tick any to erase too.`),
    el("ol", "repeats", ...rows),
  ];
  const explanation = "Its text leaves the conversation, its branches and the store, with any summary that may repeat it. "
    + "A tool call takes its results with it. This cannot be undone.";
  if (!(await confirmed(`Erase ${messageName(id)} for good?`, explanation, "Erase", others))) return;
  const ids = [id, ...boxes.filter((box) => box.checked).map((box) => Number(box.value))];
  const left = total - ids.length + 1;
  const rest = left > 0 ? ` Some of its words may remain in ${plural(left, "other message")}.` : "";
  await change("erase", { ids }, `Erased ${messageNames({ ids, count: ids.length })}.${rest}`);
}
