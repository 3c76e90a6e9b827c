// amount never passes a bare number off as money.
export function amount(money, currency) {
  const size = Math.abs(money);
  const digits = size < 1 ? { maximumSignificantDigits: 2 } : { minimumFractionDigits: 2, maximumFractionDigits: 2 };
  const figure = size.toLocaleString("en", digits);
  const outcome = money < 0 ? "lost" : "saved";
  return currency ? `${figure}\u00a0${currency} ${outcome}` : `${figure} ${outcome} (currency unknown)`;
}

export function moneySaved({ money_saved: money, currency, unpriced }) {
  if (unpriced) return "No price";
  return money === 0 ? "Nothing yet" : amount(money, currency);
}

export const whyLost = "Fewer tokens can cost more. Each edit breaks the provider’s prompt cache, so text that was "
  + "cheap to send again is billed in full once more, and summaries are billed too.";

export function aboutMoney({ tokens_saved: tokens, money_saved: money, model, unpriced }) {
  if (unpriced) return `No price is known for ${model || "this model"}, so only tokens are counted.`;
  return tokens > 0 && money < 0 ? whyLost : "";
}
