import { attempt, change, get } from "./api.js";
import { $, setEnabled, setNote } from "./dom.js";

const kinds = ["user", "assistant", "tool"];

// The server knows the limits. Its refusal stays by the form until that changes.
function refuse(cause) {
  setNote($("#refusal"), cause && `Not saved: ${cause}.`);
  if (cause) $("#settings .actions").scrollIntoView({ block: "nearest" });
}

// SettingsPanel follows the server, except in the fields that a person has
// touched. Only those are saved, so another person's changes survive too.
export class SettingsPanel {
  #touched = new Set();
  #form = $("#settings form");

  constructor() {
    this.#form.addEventListener("input", (event) => {
      this.#touched.add(event.target.name);
      this.#markUnsaved();
      this.#markNever();
    });
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      if (this.#touched.size === 0) return;
      const blank = [...this.#touched].map((name) => this.#form.elements[name]).find((field) => field.value === "");
      if (blank) refuse(`${blank.name === "budget" ? "the budget" : `the ${blank.name} threshold`} must be a number`);
      else this.#save();
    });
    $("#discard").addEventListener("click", () => this.#discard());
    this.reset();
  }

  async load() {
    const settings = await get("settings");
    const fields = this.#form.elements;
    $("fieldset", this.#form).disabled = !document.body.classList.contains("writable");
    if (!this.#touched.has("pruning")) fields.pruning.checked = settings.pruning;
    const values = { ...settings.thresholds, budget: settings.budget, approval: settings.manual_approval ? "manual" : "automatic" };
    for (const [name, value] of Object.entries(values)) {
      if (!this.#touched.has(name) && fields[name].value !== String(value)) fields[name].value = value;
    }
    this.#markNever();
  }

  reset() {
    this.#touched.clear();
    this.#markUnsaved();
  }

  #markNever() {
    for (const kind of kinds) {
      const field = this.#form.elements[kind];
      field.nextElementSibling.hidden = !(field.valueAsNumber > 1 && field.valueAsNumber <= Number(field.max));
    }
  }

  #discard() {
    this.reset();
    attempt(() => this.load());
  }

  async #save() {
    const body = this.#changes();
    const saved = await change("settings", body, "Settings saved.", refuse);
    // What was typed while the request was on its way is still to be saved.
    if (saved && JSON.stringify(body) === JSON.stringify(this.#changes())) this.#discard();
  }

  #changes() {
    const fields = this.#form.elements;
    const touched = (name, value) => (this.#touched.has(name) ? value : undefined);
    return {
      budget: touched("budget", fields.budget.valueAsNumber),
      pruning: touched("pruning", fields.pruning.checked),
      manual_approval: touched("approval", fields.approval.value === "manual"),
      thresholds: Object.fromEntries(kinds.map((kind) => [kind, touched(kind, fields[kind].valueAsNumber)])),
    };
  }

  #markUnsaved() {
    const unsaved = this.#touched.size > 0;
    refuse("");
    $("#unsaved").hidden = !unsaved;
    for (const node of this.#form.querySelectorAll("button")) setEnabled(node, unsaved);
  }
}
