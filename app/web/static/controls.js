// Buttons that copy, that go back, and that send their form only once.

const RESEND_MS = 10_000;

async function copy(text, button) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // A page served over plain HTTP has no clipboard interface.
  const area = Object.assign(document.createElement("textarea"), { value: text, className: "unseen" });
  button.after(area);
  area.select();
  const copied = document.execCommand("copy");
  area.remove();
  button.focus();
  if (!copied) throw new Error("The browser refused to copy");
}

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const label = button.querySelector("span");
  button.dataset.label ??= label.textContent;
  const outcome = await copy(button.dataset.copy, button).then(() => "Copied", () => "Could not copy");
  label.textContent = document.getElementById("announcer").textContent = outcome;
  setTimeout(() => (label.textContent = button.dataset.label), 2000);
});

document.querySelector("[data-back]")?.addEventListener("click", () => history.back());

// A second request would cancel the first, whose answer may carry a report's token. The wait ends by itself, as a
// page is not told when its request is stopped.
const sent = new Map();
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (event.timeStamp - sent.get(event.target) < RESEND_MS) event.preventDefault();
  else sent.set(event.target, event.timeStamp);
});
window.addEventListener("pageshow", () => sent.clear());
