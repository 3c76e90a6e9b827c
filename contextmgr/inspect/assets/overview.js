import { attempt, get } from "./api.js";
import { $, button, el, excerpt, moment, netTokens, number, onTyped, origin, plural, setNote, setText, would } from "./dom.js";
import { List } from "./list.js";
import { amount, basis, moneySaved, period, whyLost } from "./money.js";

const pageSize = 20;

// Overview lists the conversations, newest first, or those that match a search.
export class Overview {
  #search = $("#all-search");
  #found = $("#found ol");
  #further = button("button", "Search further", () => attempt(() => this.#searchOn(this.#progress.found.size + pageSize)));
  #progress = null;
  #seen = null;
  #list = new List($("#recent"), {
    route: "overview",
    size: pageSize,
    toolbar: $("#all .toolbar"),
    identify: (item) => item.query,
    emptyText: () => "No conversations yet. The first will appear here.",
    onLoad: (page) => page && showTotals(page),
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

  // load reports whether the totals are complete. A search follows whatever has changed.
  async load() {
    const page = await this.#list.load();
    if (!page) return true;
    const { totals, total } = page;
    if (totals.uncounted) return false;
    const before = this.#seen;
    this.#seen = { erasures: totals.erasures, state: JSON.stringify([total, totals]) };
    if (totals.erasures > before?.erasures) await this.forget();
    else if (before && before.state !== this.#seen.state && this.#progress) await this.#searchAfresh(this.#progress.found.size);
    return true;
  }

  // leave drops the rows, whose text may be erased while another screen shows.
  leave() {
    this.#list.reset();
    this.#progress = null;
    this.#found.replaceChildren();
  }

  // forget is for after an erasure, since a search may quote what went.
  forget() {
    this.#search.value = "";
    return this.reset();
  }

  async reset() {
    $("#all").classList.toggle("searching", Boolean(this.#search.value.trim()));
    this.#found.replaceChildren();
    setText($("#searched"), "Searching…");
    await this.#searchAfresh(0);
  }

  async #searchAfresh(least) {
    const q = this.#search.value.trim();
    this.#progress = q ? { q, next: 0, found: new Map() } : null;
    if (q) await this.#searchOn(Math.max(least, pageSize), least > 0);
  }

  // The server searches a stretch at a time. Matches show as they are found, unless older ones are on show.
  async #searchOn(wanted, replacing) {
    const progress = this.#progress;
    const { q, found } = progress;
    if (!replacing) this.#further.hidden = true;
    for (let more = true; more && found.size < wanted; ) {
      const { items, next, conversations } = await get("search", { q, offset: progress.next, limit: Math.min(wanted - found.size, 100) });
      if (progress !== this.#progress) return;
      for (const item of items) found.set(item.query, item);
      progress.next = next;
      more = next < conversations;
      if (replacing && more && found.size < wanted) continue;
      const focused = this.#found.querySelector(":focus")?.href;
      this.#found.replaceChildren(...[...found.values()].map((item) => el("li", "", draw(el("a", "conversation"), item))));
      [...this.#found.querySelectorAll("a")].find((link) => link.href === focused)?.focus({ preventScroll: true });
      setText($("#searched"), `${number(found.size)} found in ${more ? `the newest ${number(next)} of` : "all"} ${plural(conversations, "conversation")}`);
      this.#further.hidden = !more || found.size < wanted;
    }
  }
}

const misses = (n) => `${number(n)} ${n === 1 ? "miss" : "misses"}`;

function draw(link, item) {
  const title = el("strong", "", item.name || item.request || item.key || "(no name)");
  title.dir = "auto";
  const about = item.match ? excerpt(item.match) : item.latest ? el("p", "excerpt", `Latest: ${item.latest}`) : item.name && item.request && el("p", "excerpt", item.request);
  const fact = (name, ...value) => el("div", "", el("dt", "", name), el("dd", "", ...value));
  Object.assign(link, { href: `#${item.query}`, title: item.key });
  link.replaceChildren(el("div", "", title, origin(item) && el("p", "note", origin(item)), about), item.error ? el("p", "error", `Cannot be read: ${item.error}`) : el("dl", "",
    fact("Model", item.model || "Unknown"),
    fact("Last used", item.last_used ? moment(item.last_used) : "Unknown"),
    fact(would("Size", "Would have sent"), plural(item.used, "token"), item.misses && el("span", "note", misses(item.misses))),
    item.untouched ? fact("Net tokens", would("Untouched so far", "Would have been untouched")) : fact("Net tokens", netTokens(item.tokens_saved), (item.unpriced || item.money_saved !== 0) && el("span", "note", moneySaved(item)))));
  return link;
}

function showTotals({ total, totals }) {
  const { counted, uncounted, unpriced, money, tokens_saved: tokens } = totals;
  setText($("#total-count"), number(total));
  setText($("#total-used"), plural(totals.used, "token"));
  setText($("#total-tokens"), netTokens(tokens));
  setText($("#total-money"), money.map((m) => amount(m.money_saved, m.currency)).join("\n") || moneySaved({ money_saved: 0, unpriced }));
  setText($("#total-misses"), number(totals.misses ?? 0));
  setNote($("#about-totals"), [
    period(counted),
    basis(totals.measured_since, totals.estimated > 0 && `requests of ${plural(totals.estimated, "conversation")}`),
    would("", "A miss is text that the model used, and that would have been hidden."),
    uncounted > 0 && `Still counting: ${number(counted)} so far.`,
    !uncounted && counted < total && `These cover the newest ${number(counted)} that can be read.`,
    unpriced > 0 && `Money leaves out ${plural(unpriced, "conversation")} with no price for the model.`,
    tokens > 0 && money.some((m) => m.money_saved < 0) && whyLost,
  ].filter(Boolean).join(" "));
}
