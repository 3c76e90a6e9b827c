import { attempt, get } from "./api.js";
import { $, button, el, excerpt, moment, netTokens, number, onTyped, plural, setNote, setText } from "./dom.js";
import { List } from "./list.js";
import { amount, moneySaved, whyLost } from "./money.js";

const pageSize = 20;

// Overview lists the conversations, newest first, or those that match a search.
export class Overview {
  #search = $("#all-search");
  #found = $("#found ol");
  #further = button("button", "Search further", () => attempt(() => this.#searchOn()));
  #progress = null;
  #list = new List($("#recent"), {
    route: "overview",
    size: pageSize,
    toolbar: $("#all .toolbar"),
    identify: (item) => item.query,
    emptyText: () => "No conversations yet. The first will appear here.",
    onLoad: (page) => showTotals(page),
    createRow() {
      const link = el("a", "conversation");
      let shown;
      return {
        node: el("li", "", link),
        update(item) {
          if (shown !== (shown = JSON.stringify(item))) draw(link, item);
        },
      };
    },
  });

  constructor() {
    $("#found .actions").append(this.#further);
    onTyped(this.#search, () => attempt(() => this.reset()));
  }

  // load reports whether the totals are complete.
  async load() {
    return !(await this.#list.load())?.totals.uncounted;
  }

  // reset searches afresh, as the matches may have changed or been erased.
  async reset() {
    const q = this.#search.value.trim();
    $("#all").classList.toggle("searching", Boolean(q));
    this.#found.replaceChildren();
    this.#progress = q ? { q, next: 0, seen: new Set() } : null;
    if (q) await this.#searchOn();
  }

  // The server searches a stretch at a time, so matches show as they are found.
  async #searchOn() {
    const progress = this.#progress;
    const wanted = progress.seen.size + pageSize;
    this.#further.hidden = true;
    setText($("#searched"), "Searching…");
    for (let more = true; more && progress.seen.size < wanted; ) {
      const { items, next, conversations } = await get("search", { q: progress.q, offset: progress.next, limit: wanted - progress.seen.size });
      if (progress !== this.#progress) return;
      for (const item of items.filter(({ query }) => !progress.seen.has(query))) {
        progress.seen.add(item.query);
        this.#found.append(el("li", "", draw(el("a", "conversation"), item)));
      }
      progress.next = next;
      more = next < conversations;
      setText($("#searched"), `${number(progress.seen.size)} found in ${more ? `the newest ${number(next)} of` : "all"} ${plural(conversations, "conversation")}`);
      this.#further.hidden = !more || progress.seen.size < wanted;
    }
  }
}

function draw(link, item) {
  const title = el("strong", "", item.name || item.request || item.key || "(no name)");
  title.dir = "auto";
  const about = item.match ? excerpt(item.match) : item.name && item.request && el("p", "excerpt", item.request);
  const fact = (name, ...value) => el("div", "", el("dt", "", name), el("dd", "", ...value));
  Object.assign(link, { href: `#${item.query}`, title: item.key });
  link.replaceChildren(el("div", "", title, about), item.error ? el("p", "error", `Cannot be read: ${item.error}`) : el("dl", "",
    fact("Model", item.model || "Unknown"),
    fact("Last used", item.last_used ? moment(item.last_used) : "Unknown"),
    fact("Size", plural(item.used, "token")),
    fact("Net tokens", netTokens(item.tokens_saved), (item.unpriced || item.money_saved !== 0) && el("span", "note", moneySaved(item)))));
  return link;
}

function showTotals({ total, totals }) {
  const { counted, uncounted, unpriced, money, tokens_saved: tokens } = totals;
  setText($("#total-count"), number(total));
  setText($("#total-used"), plural(totals.used, "token"));
  setText($("#total-tokens"), netTokens(tokens));
  setText($("#total-money"), money.map((m) => amount(m.money_saved, m.currency)).join("\n") || moneySaved({ money_saved: 0, unpriced }));
  setNote($("#about-totals"), [
    uncounted > 0 && `Still counting: ${number(counted)} so far.`,
    !uncounted && counted < total && `These cover the newest ${number(counted)} that can be read.`,
    unpriced > 0 && `Money leaves out ${plural(unpriced, "conversation")} with no price for the model.`,
    tokens > 0 && money.some((m) => m.money_saved < 0) && whyLost,
  ].filter(Boolean).join(" "));
}
