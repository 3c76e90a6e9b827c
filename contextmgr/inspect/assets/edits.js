import { change } from "./api.js";
import { $, button, editName, el, messageNames, saving, setText } from "./dom.js";
import { List } from "./list.js";

export function editsPanel() {
  return new List($("#edits"), {
    route: "edits",
    identify: (edit) => String(edit.number),
    emptyText: () => "No edits yet. Whatever changes the view can be undone here.",
    createRow() {
      let edit;
      const undo = button("button changes undo", "Undo", () => change("undo", { edit: edit.number }, `Undid edit ${edit.number}.`));
      const [kind, name, undone] = [el("span", "role"), el("span", "name"), el("span", "chip", "Undone")];
      const [why, facts, text] = [el("span", "why"), el("span", "facts"), el("div", "text")];
      const node = el("li", "message",
        el("div", "who", kind, name), el("div", "actions", undone, undo), el("div", "body", el("p", "reason", why, facts), text));
      return {
        node,
        update(item) {
          edit = item;
          node.dataset.kind = edit.kind;
          setText(kind, editName(edit.kind));
          setText(name, `edit ${edit.number}`);
          setText(why, edit.reason);
          setText(facts, [messageNames(edit), saving(edit.saved)].filter(Boolean).join(" · "));
          setText(text, edit.text + (edit.omitted ? "\u00a0…" : ""));
          [undo.hidden, undone.hidden] = [edit.undone, !edit.undone];
          undo.ariaLabel = `Undo edit ${edit.number}`;
        },
      };
    },
  });
}
