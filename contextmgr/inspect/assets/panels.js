import { attempt, change, get } from "./api.js";
import { confirmed } from "./confirm.js";
import { $, button, confidence, editName, el, messageName, number, onTyped, plainReason, plural, saving, setText, svg, would } from "./dom.js";
import { whatCameBack } from "./edits.js";
import { eraseWithCare } from "./erase.js";
import { List } from "./list.js";
import { MessageRow } from "./message.js";

const byMessage = (item) => String(item.message.id);

function eraseButton(message) {
  return button("icon changes erase", icon("M3 4.5h10M6.5 4.5v-2h3v2M4.5 4.5l.5 9h6l.5-9M7 7v4M9 7v4"),
    () => attempt(() => eraseWithCare(message().id)));
}

async function pinWithCare(id) {
  const { fits, need, budget } = await get("room", { id });
  const explanation = `What may never be hidden would then need about ${plural(need, "token")}, and a request may take ${number(budget)}. `
    + "Requests may fail until you unpin something or raise the budget.";
  if (!fits && !(await confirmed(`A pin on ${messageName(id)} will not fit`, explanation, "Pin anyway"))) return;
  await change("pin", { ids: [id] }, `Pinned ${messageName(id)}. It will not be hidden or shortened.`);
}

export function viewPanel() {
  return new List($("#view"), {
    route: "view",
    identify: byMessage,
    emptyText: () => "No messages yet.",
    createRow(list) {
      const pin = button("icon pin", icon("M5 2h6M6 2v4.5L4 9.5h8L10 6.5V2M8 9.5V14"), () => {
        const { id, pinned } = row.item.message;
        if (pinned) change("unpin", { ids: [id] }, `Unpinned ${messageName(id)}.`);
        else attempt(() => pinWithCare(id));
      });
      const size = el("span", "facts");
      const erase = eraseButton(() => row.item.message);
      const row = new MessageRow(list, size, pin, erase);
      return {
        node: row.node,
        update(item, index) {
          row.show(item, index);
          const { id, role, pinned } = item.message;
          const alwaysKept = role === "system" || role === "developer";
          setText(size, item.tokens ? plural(item.tokens, "token") : "");
          pin.classList.toggle("absent", !id || alwaysKept);
          pin.disabled = !document.body.classList.contains("writable");
          pin.ariaPressed = pinned;
          pin.ariaLabel = `Pin ${messageName(id)}`;
          erase.classList.toggle("absent", !id);
          erase.ariaLabel = erase.title = `Erase ${messageName(id)}`;
          pin.title = pinned ? "Pinned" : "Pin";
        },
      };
    },
  });
}

const icon = (d) => svg("svg", { viewBox: "0 0 16 16", "aria-hidden": true }, svg("path", { d }));

export function archivePanel() {
  const search = $("#archive-search");
  const list = new List($("#archive"), {
    route: "archive",
    parameters: () => ({ q: search.value }),
    identify: byMessage,
    emptyText: () => search.value.trim() ? "Nothing hidden matches that."
      : would("Nothing is hidden. Whatever is pruned, shortened or summarised is kept here.", "Nothing would have been hidden yet."),
    createRow(list) {
      const restore = button("button changes", "Restore", () => {
        const { id } = row.item.message;
        change("restore", { ids: [id] }, whatCameBack);
      });
      const erase = eraseButton(() => row.item.message);
      const row = new MessageRow(list, restore, erase);
      return {
        node: row.node,
        update(item, index) {
          row.show(item, index);
          erase.ariaLabel = erase.title = `Erase ${messageName(item.message.id)}`;
          restore.ariaLabel = `Restore ${messageName(item.message.id)}`;
          row.explain(editName(item.kind), plainReason(item.kind, item.reason), item.confidence && confidence(item.confidence), saving(item.saved));
        },
      };
    },
  });
  onTyped(search, () => list.goTo(0));
  return list;
}

const approve = (ids) => change("approve", { ids },
  `Approved ${plural(ids.length, "suggestion")}. The view changes when a request is next made.`);
const reject = (ids) => change("reject", { ids }, `Rejected ${plural(ids.length, "suggestion")}.`);

export function pendingPanel() {
  const [approveAll, rejectAll, both] = [$("#approve-all"), $("#reject-all"), $("#decide-all")];
  const list = new List($("#suggested"), {
    route: "pending",
    size: 200,
    identify: byMessage,
    emptyText: () => "Nothing is waiting. Suggestions wait here when Approval, in Settings, is “Ask first”.",
    onLoad() {
      const { items, total, empty } = list;
      if (total === 0 && both.contains(document.activeElement)) empty.focus({ preventScroll: true });
      both.parentElement.hidden = total === 0;
      const which = items.length === total ? "all" : `these ${number(items.length)}`;
      setText(approveAll, `Approve ${which}`);
      setText(rejectAll, `Reject ${which}`);
    },
    createRow(list) {
      const no = button("button changes reject", "Reject", () => reject([row.item.message.id]));
      const yes = button("button changes approve", "Approve", () => approve([row.item.message.id]));
      const row = new MessageRow(list, no, yes);
      return {
        node: row.node,
        update(item, index) {
          row.show(item, index);
          no.ariaLabel = `Reject pruning ${messageName(item.message.id)}`;
          yes.ariaLabel = `Approve pruning ${messageName(item.message.id)}`;
          row.explain("Suggested", item.reason, confidence(item.confidence), plural(item.tokens, "token"));
        },
      };
    },
  });
  // "All" is what the person can see, not what has arrived since.
  const listed = () => list.items.map((item) => item.message.id);
  approveAll.addEventListener("click", () => approve(listed()));
  rejectAll.addEventListener("click", () => reject(listed()));

  const approved = approvedList();
  return {
    load: () => Promise.all([list.load(), approved.load()]),
    reset: () => [list, approved].forEach((one) => one.reset()),
  };
}

// approvedList shows the approvals that have not taken effect, and why.
function approvedList() {
  const section = $("#approved");
  const list = new List(section, {
    route: "approved",
    identify: byMessage,
    emptyText: () => "",
    onLoad: () => (section.hidden = list.total === 0),
    createRow() {
      const row = new MessageRow(list);
      return {
        node: row.node,
        update(item, index) {
          row.show(item, index);
          row.node.classList.toggle("overruled", item.overruled);
          if (item.overruled) row.explain("Overruled", `It stays in the view: ${item.cause}.`);
          else if (item.waits_for) row.explain("Approved", `A tool call goes only with its results, so it waits for your decision on ${item.waits_for.map(messageName).join(", ")}.`);
          else row.explain("Approved", "It waits for a request: the next, or a later one if the prompt cache is worth more until then.");
        },
      };
    },
  });
  return list;
}
