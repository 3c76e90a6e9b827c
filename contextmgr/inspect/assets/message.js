import { attempt } from "./api.js";
import { button, el, excerpt, messageName, moment, setNote, setText, would } from "./dom.js";

const leadingTags = /^(?:\[msg:\d+\]\[tokens:\d+\]\[tally:\d+\]\n)+/;

// How much of a part shows before "Show all". A summary gets the most room, since
// it is what people come to check, and the system prompt, which they know, least.
const glances = { summary: { lines: 10, characters: 900 }, system: { lines: 2, characters: 130 }, other: { lines: 4, characters: 300 } };

// Some APIs carry tool results, and all carry summaries, in the user's role.
function sortOf({ id, role, parts }) {
  if (role === "system" || role === "developer") return "system";
  if (parts.some((part) => part.kind === "tool_result")) return "tool";
  return id ? role : "summary";
}

// MessageRow is a message with room for a reason above it and controls beside it.
export class MessageRow {
  #shown = "";
  #expanded = false;

  constructor(list, ...controls) {
    this.list = list;
    this.role = el("span", "role");
    this.name = el("span", "name");
    this.byline = el("p", "byline");
    this.match = el("div", "match");
    this.reason = el("p", "reason");
    this.parts = el("div", "parts");
    this.more = button("link", "", () => {
      this.#expanded = !this.#expanded;
      attempt(() => this.#draw()).then(() => this.#expanded || this.node.scrollIntoView({ block: "nearest" }));
    });
    this.node = el("li", "message",
      el("div", "who", this.role, this.name),
      el("div", "actions", ...controls),
      el("div", "body", this.byline, this.reason, this.match, this.parts, this.more));
  }

  show(item, index) {
    Object.assign(this, { item, index });
    const { id, role, parts, speaker, time } = item.message;
    this.node.dataset.id = id;
    const sort = sortOf(item.message);
    this.node.dataset.sort = sort;
    setText(this.role, sort === "tool" ? "tool result" : role);
    this.role.title = `Role: ${role}`;
    setText(this.name, id ? messageName(id) : "by Winnow");
    setNote(this.byline, [speaker, time && moment(time)].filter(Boolean).join(" · "));
    const content = JSON.stringify([parts, item.match]);
    if (content === this.#shown) return;
    this.#shown = content;
    attempt(() => this.#draw());
  }

  // explain says what was done to the message, or is proposed, and why.
  explain(verdict, why, ...facts) {
    if (!this.reason.hasChildNodes()) this.reason.append(el("span", "chip"), el("span", "why"), el("span", "facts"));
    [verdict, why, facts.filter(Boolean).join(" · ")].forEach((text, i) => setText(this.reason.children[i], text));
  }

  async #draw() {
    let { message, match } = this.item;
    if (this.#expanded && message.parts.some((part) => part.omitted)) {
      ({ message } = await this.list.whole(this.item, this.index));
    }
    const limit = this.#expanded ? null : glances[sortOf(message)] ?? glances.other;
    const parts = message.parts.map((part) => drawPart(part, limit));
    this.parts.replaceChildren(...parts.map((part) => part.node));
    this.match.replaceChildren(...(match ? drawMatch(match) : []));
    // The matching part takes the place of the message's beginning.
    this.parts.hidden = Boolean(match) && !this.#expanded;
    this.more.hidden = !this.#expanded && !match && !parts.some((part) => part.cut);
    this.more.ariaExpanded = this.#expanded;
    setText(this.more, this.#expanded ? "Show less" : "Show all");
  }
}

function drawMatch({ excerpt: found, sent, sent_in: id, sent_excerpt: there, missing }) {
  const place = id ? messageName(id) : "Winnow’s notes";
  const [verdict, why] = {
    all: () => [would("Still sent", "Would still have been sent"), `It is in ${place}:`],
    part: () => [would("Partly sent", "Would have been partly sent"), `Without “${missing.join("”, “")}”, it is in ${place}:`],
    none: () => [would("No longer sent", "Would not have been sent"), "These words are nowhere in the view."],
  }[sent]();
  return [excerpt(found), el("div", `fate ${sent}`, el("p", "", el("strong", "", verdict), why), there && excerpt(there))];
}

function drawPart(part, limit) {
  const tags = part.text.match(leadingTags)?.[0] ?? "";
  const text = part.text.slice(tags.length);
  const shown = limit ? beginning(text, limit) : text;
  const cut = shown.length < text.length || part.omitted > 0;
  const body = el("div", "text", cut ? `${shown.trimEnd()}\u00a0…` : shown);
  body.dir = "auto";
  const label = partLabel(part);
  const node = el("div", "part", tags && el("div", "tags", tags.trimEnd()), label && el("span", "kind", label), body);
  node.dataset.kind = part.kind;
  return { node, cut };
}

function partLabel({ kind, name }) {
  if (kind === "text" || kind === "tool_result") return "";
  return kind === "tool_call" ? name || "call" : kind;
}

// A text only a little over the limit shows whole: a button would take more room.
function beginning(text, { lines, characters }) {
  const all = text.split("\n");
  if (all.length <= lines + 1 && text.length <= characters * 1.2) return text;
  const start = [...all.slice(0, lines).join("\n")];
  if (start.length <= characters) return start.join("");
  return start.slice(0, characters).join("").replace(/\s\S{0,20}$/, "");
}
