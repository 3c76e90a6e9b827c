import { $, editName, number, setText, svg, would } from "./dom.js";

const margin = { top: 10, right: 8, bottom: 18, left: 36 };
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

// Chart draws the tokens sent on each turn beside what the whole history would
// have taken. The pointer or the arrow keys pick a turn to read.
export class Chart {
  #node = $("#chart");
  #turns = [];
  #budget = 0;
  #picked = null;
  #scale;
  #cursor;

  constructor() {
    new ResizeObserver(() => this.#draw()).observe(this.#node);
    this.#node.addEventListener("pointermove", (event) => {
      const { left, width } = this.#node.getBoundingClientRect();
      const share = (event.clientX - left - margin.left) / (width - margin.left - margin.right);
      this.#pick(Math.round(share * (this.#turns.length - 1)));
    });
    this.#node.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1, ArrowDown: -1, ArrowUp: 1, PageDown: -10, PageUp: 10, Home: -Infinity, End: Infinity }[event.key];
      if (!step) return;
      event.preventDefault();
      this.#pick((this.#picked ?? this.#turns.length - 1) + step);
    });
    for (const leave of ["pointerleave", "blur"]) this.#node.addEventListener(leave, () => this.#pick(null));
  }

  show({ turns, edits }, budget) {
    this.#budget = budget;
    this.#turns = turns.map((turn) => ({ ...turn, edits: [] }));
    for (const edit of edits) {
      if (edit.undone || edit.after < turns[0]?.after) continue;
      // A request's own edits come before it. A restore can only follow it.
      const shows = (turn) => (edit.kind === "restore" ? turn.after > edit.after : turn.after >= edit.after);
      this.#turns.find(shows)?.edits.push(edit);
    }
    this.#draw();
  }

  #draw() {
    const turns = this.#turns;
    const { clientWidth: width, clientHeight: height } = this.#node;
    if (width === 0) return;
    const [left, right, bottom] = [margin.left, width - margin.right, height - margin.bottom];
    const top = Math.max(this.#budget, 4, ...turns.flatMap((turn) => [turn.sent, turn.unmanaged]));
    const x = (i) => (turns.length > 1 ? left + ((right - left) * i) / (turns.length - 1) : left);
    const y = (tokens) => bottom - ((bottom - margin.top) * tokens) / top;
    const line = (field) => turns.map((turn, i) => `${x(i).toFixed(1)},${y(turn[field]).toFixed(1)}`).join(" ");
    const rule = (name, tokens) => svg("line", { class: name, x1: left, x2: right, y1: y(tokens), y2: y(tokens) });
    const label = (text, x, y, anchor) => svg("text", { x, y, "text-anchor": anchor }, text);

    const edited = turns.flatMap((turn, i) => (turn.edits.length > 0 ? [i] : []));
    const radius = edited.length * 40 > width ? 2 : 3.5;
    this.#scale = { x, y };
    this.#cursor = svg("g", { class: "cursor" });
    this.#node.replaceChildren(svg("svg", { width, height, "aria-hidden": true },
      ...ticks(top).flatMap((tick) => [rule("grid", tick), label(compact.format(tick), left - 6, y(tick) + 4, "end")]),
      svg("polygon", { class: "area", points: `${left},${bottom} ${line("sent")} ${x(turns.length - 1)},${bottom}` }),
      rule("limit", this.#budget),
      svg("polyline", { class: "unmanaged", points: line("unmanaged") }),
      svg("polyline", { class: "sent", points: line("sent") }),
      turns.length > 0 ? label("1", left, height - 3, "middle") : "",
      turns.length > 1 ? label(number(turns.length), right + 4, height - 3, "end") : "",
      this.#cursor,
      ...edited.map((i) => svg("circle", { class: "edit", cx: x(i), cy: y(turns[i].sent), r: radius }))));
    this.#pick(this.#picked);
  }

  #pick(index) {
    const last = this.#turns.length - 1;
    this.#picked = index === null || last < 0 ? null : Math.max(0, Math.min(last, index));
    const at = this.#picked ?? last;
    const turn = this.#turns[at];
    const text = turn ? describe(turn, at) : "No requests yet.";
    setText($("#readout"), text);
    $("#readout").title = text;
    Object.assign(this.#node, { ariaValueMax: Math.max(1, last + 1), ariaValueNow: Math.max(1, at + 1), ariaValueText: text });
    if (!turn || !this.#cursor) return;
    const { x, y } = this.#scale;
    this.#cursor.replaceChildren(
      this.#picked === null ? "" : svg("line", { x1: x(at), x2: x(at), y1: margin.top, y2: y(0) }),
      svg("circle", { cx: x(at), cy: y(turn.sent), r: 3 }));
  }
}

function describe({ sent, unmanaged, edits }, index) {
  const what = edits.map((edit) => `${editName(edit.kind).toLowerCase()} ${number(edit.count)}`);
  return `Turn ${number(index + 1)}: ${[...what, would(`${number(sent)} sent, whole history ${number(unmanaged)}`, `${number(unmanaged)} sent, would have been ${number(sent)}`)].join(" · ")}`;
}

// ticks returns at most five round values, from zero up to top.
function ticks(top) {
  const power = 10 ** Math.floor(Math.log10(top / 4));
  const step = [1, 2, 5, 10].map((m) => m * power).find((step) => step * 5 > top);
  return Array.from({ length: Math.floor(top / step) + 1 }, (_, i) => i * step);
}
