import { moment, plural, would } from "./dom.js";

const cents = new Intl.NumberFormat("en", { minimumFractionDigits: 2, maximumFractionDigits: 2 });

// amount never passes a bare number off as money.
export function amount(money, currency) {
  const size = Math.abs(money);
  const figure = size < 0.01 ? "Under 0.01" : cents.format(size);
  const outcome = would("", "would have been ") + (money < 0 ? "lost" : "saved");
  return currency ? `${figure}\u00a0${currency} ${outcome}` : `${figure} ${outcome} (currency unknown)`;
}

export function moneySaved({ money_saved: money, currency, unpriced }) {
  if (unpriced) return "No price";
  return money === 0 ? "Nothing yet" : amount(money, currency);
}

export const whyLost = "Fewer tokens can cost more. Each edit breaks the provider’s prompt cache, so text that was "
  + "cheap to send again is billed in full once more, and summaries are billed too.";

// basis says what the savings are compared with, and how far they rest on the provider's figures.
// Unmeasured names what has had a request with no usage, if anything has.
export function basis(since, unmeasured) {
  const against = "Savings are against sending the whole history each time, less the cost of summaries and of broken caches.";
  if (unmeasured) return `${against} They are estimates, as the provider’s usage is missing for ${unmeasured}.`;
  if (!since) return against;
  return `${against} What was sent is measured, since ${moment(since)}; the ${would("whole history", "shorter request")} is estimated from it.`;
}

export function aboutMoney({ tokens_saved: tokens, money_saved: money, model, unpriced, measured_since: since, savings_estimated: estimated }) {
  return [
    basis(since, estimated && "some or all requests"),
    unpriced && `No price is known for ${model || "this model"}, so only tokens are counted.`,
    tokens > 0 && money < 0 && whyLost,
  ].filter(Boolean).join(" ");
}

export const period = (conversations) => `These cover every request of the ${plural(conversations, "conversation")} counted, `
  + "while a proxy’s /metrics start from zero with each restart.";
