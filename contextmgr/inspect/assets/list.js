import { attempt, get } from "./api.js";
import { button, el, number, setEnabled, setText } from "./dom.js";

// List shows one page of a route in a panel. It keeps the rows that are still
// there when it reloads, and with them the focus, selection and scroll position.
//
// identify(item) names an item. createRow(list) returns {node, update(item, index)}.
export class List {
  offset = 0;
  total = 0;
  items = [];
  #rows = new Map();
  #latestLoad = 0;

  constructor(panel, { route, toolbar = panel.querySelector(".toolbar"), size = 50, parameters = () => ({}), identify, createRow, emptyText, onLoad }) {
    Object.assign(this, { panel, route, size, parameters, identify, createRow, emptyText, onLoad });
    this.node = el("ol", "sheet rows");
    this.empty = el("p", "empty");
    this.empty.tabIndex = -1;
    this.node.hidden = this.empty.hidden = true;
    this.pagers = [new Pager(this, "above"), new Pager(this, "below")];
    toolbar.append(this.pagers[0].node);
    panel.append(this.node, this.empty, this.pagers[1].node);
  }

  get lastOffset() {
    return Math.max(0, Math.ceil(this.total / this.size) - 1) * this.size;
  }

  async load() {
    const thisLoad = ++this.#latestLoad;
    const page = await get(this.route, { ...this.parameters(), offset: this.offset, limit: this.size, max_text: 1600 });
    if (thisLoad !== this.#latestLoad) return;
    this.total = page.total;
    if (this.offset > this.lastOffset) {
      this.offset = this.lastOffset;
      return this.load();
    }
    this.#show(page.items, page);
    return page;
  }

  // whole fetches an item with none of its text left out, unless it has moved.
  async whole(item, index) {
    const { items } = await get(this.route, { ...this.parameters(), offset: index, limit: 1 });
    return items.find((found) => found.message.id === item.message.id) ?? item;
  }

  goTo(offset) {
    this.offset = offset;
    return attempt(() => this.load());
  }

  reset() {
    this.#latestLoad++;
    this.offset = this.total = 0;
    this.#show([]);
    this.empty.hidden = true;
  }

  #show(items, page) {
    this.items = items;
    const focusedAt = [...this.node.children].findIndex((node) => node.contains(document.activeElement));
    const rows = new Map();
    items.forEach((item, i) => {
      let name = this.identify(item);
      while (rows.has(name)) name += "+";
      const row = this.#rows.get(name) ?? this.createRow(this);
      row.node.tabIndex = -1;
      row.update(item, this.offset + i);
      rows.set(name, row);
    });
    for (const [name, row] of this.#rows) if (!rows.has(name)) row.node.remove();
    [...rows.values()].forEach(({ node }, i) => {
      const there = this.node.children[i] ?? null;
      if (there !== node) this.node.insertBefore(node, there);
    });
    this.#rows = rows;

    this.node.hidden = items.length === 0;
    this.empty.hidden = items.length > 0;
    setText(this.empty, this.emptyText());
    for (const pager of this.pagers) pager.update();
    this.onLoad?.(page);

    // Focus goes to the row itself, so that a second Enter decides nothing.
    if (focusedAt >= 0 && !this.panel.contains(document.activeElement)) {
      (this.node.children[focusedAt] ?? this.node.lastElementChild ?? this.empty).focus({ preventScroll: true });
    }
  }
}

class Pager {
  constructor(list, place) {
    this.list = list;
    this.range = el("span", "note");
    this.steps = [
      ["First page", "«", () => 0],
      ["Previous page", "‹", () => Math.max(0, list.offset - list.size)],
      ["Next page", "›", () => Math.min(list.lastOffset, list.offset + list.size)],
      ["Last page", "»", () => list.lastOffset],
    ].map(([label, sign, target]) => {
      const node = button("button", sign, async () => {
        if (target() === list.offset) return;
        await list.goTo(target());
        if (place !== "below") return;
        list.node.firstElementChild?.focus({ preventScroll: true });
        list.panel.scrollIntoView();
      });
      node.ariaLabel = node.title = label;
      return { node, target };
    });
    this.node = el("nav", `pager ${place}`, this.range, ...this.steps.map((step) => step.node));
    this.node.ariaLabel = `Pages, ${place} the list`;
    this.node.hidden = true;
  }

  update() {
    const { offset, total, size, items } = this.list;
    this.node.hidden = total <= size;
    setText(this.range, `${number(offset + 1)}–${number(offset + items.length)} of ${number(total)}`);
    for (const { node, target } of this.steps) setEnabled(node, target() !== offset);
  }
}
