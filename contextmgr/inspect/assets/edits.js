import { change, get } from "./api.js";
import { $, button, editName, el, messageNames, plainReason, plural, saving, setText, would } from "./dom.js";
import { List } from "./list.js";

// whatCameBack reads the edit that a restore or an undo has just made.
export async function whatCameBack() {
  const edit = (await get("edits", { limit: 10 })).items.find(({ kind }) => kind === "restore");
  return edit.count > 0 ? `Restored ${plural(edit.count, "message")} to the view: ${messageNames(edit)}.` : "No message came back.";
}

export function editsPanel() {
  return new List($("#edits"), {
    route: "edits",
    identify: (edit) => String(edit.number),
    emptyText: () => would("No edits yet. Whatever changes the view can be undone here.", "No edit would have been made yet."),
    createRow() {
      let edit;
      const undo = button("button changes undo", "Undo", () => change("undo", { edit: edit.number }, confirmation));
      const confirmation = async () => `Undid edit ${edit.number}. ${await whatCameBack()}`;
      const [kind, name, undone] = [el("span", "role"), el("span", "name"), el("span", "chip", "Undone")];
      const [why, facts, text] = [el("span", "why"), el("span", "facts"), el("div", "text")];
      const node = el("li", "message",
        el("div", "who", kind, name), el("div", "actions", undone, undo), el("div", "body", el("p", "reason", why, facts), text));
      return {
        node,
        update(item) {
          edit = item;
          node.dataset.kind = edit.kind;
          setText(kind, edit.kind === "restore" && edit.count === 0 ? "Undo" : editName(edit.kind));
          setText(name, `edit ${edit.number}`);
          setText(why, plainReason(edit.kind, edit.reason));
          setText(facts, [messageNames(edit), saving(edit.saved)].filter(Boolean).join(" · "));
          setText(text, edit.text + (edit.omitted ? "\u00a0…" : ""));
          [undo.hidden, undone.hidden] = [edit.undone, !edit.undone];
          undo.ariaLabel = `Undo edit ${edit.number}`;
        },
      };
    },
  });
}
