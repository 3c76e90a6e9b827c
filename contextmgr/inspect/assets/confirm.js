import { $ } from "./dom.js";

// confirmed asks a question that Escape, or a slip of Enter, answers with no.
export function confirmed(question, explanation, verb, more = []) {
  const dialog = $("#confirm");
  $("h2", dialog).textContent = question;
  $("p", dialog).textContent = explanation;
  $("[value=yes]", dialog).textContent = verb;
  $(".more", dialog).replaceChildren(...more);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

$("#confirm").addEventListener("close", () => $("#confirm").open || $("#confirm .more").replaceChildren());
for (const answer of $("#confirm").querySelectorAll("button")) answer.addEventListener("click", () => $("#confirm").close(answer.value));
