// The paste box: dropped files, Ctrl+Enter, and what has been recognised so far.

import { preview } from "./previews.js";

const MAX_PREVIEW_BYTES = 3e6;
const MAX_FILE_BYTES = 25 * 2 ** 20;

function takeFiles(form) {
  const box = form.querySelector(".box");
  const input = form.elements.file;
  const clear = form.querySelector("[data-clear-files]");
  const names = form.querySelector("[data-file-names]");
  const holdsFiles = (event) => event.dataTransfer.types.includes("Files");
  // A browser's picker replaces what the input holds, so that is kept here too. A file replaces one of its name.
  let held = [...input.files];
  const choose = (files) => {
    held = [...new Map(files.map((file) => [file.name, file])).values()];
    const chosen = new DataTransfer();
    for (const file of held) chosen.items.add(file);
    names.textContent = held.length > 1 ? held.map((file) => file.name).join(", ") : "";
    input.files = chosen.files;
    input.dispatchEvent(new Event("input", { bubbles: true }));
  };
  // A file that is dropped beside the box would otherwise replace the page, and the text with it.
  document.addEventListener("dragover", (event) => {
    if (!holdsFiles(event)) return;
    event.preventDefault();
    box.classList.add("dropping");
  });
  document.addEventListener("dragleave", () => box.classList.remove("dropping"));
  document.addEventListener("drop", (event) => {
    if (!holdsFiles(event)) return;
    event.preventDefault();
    box.classList.remove("dropping");
    choose([...held, ...event.dataTransfer.files]);
  });
  input.addEventListener("change", () => choose([...held, ...input.files]));
  input.addEventListener("input", () => (clear.hidden = !input.files.length));
  clear.addEventListener("click", () => {
    choose([]);
    input.focus();
  });
}

function showRecognised(form) {
  const panel = document.getElementById("recognised");
  const invitation = panel.innerHTML;
  const { text, file } = form.elements;
  const update = preview(form, panel, () => {
    const size = [...file.files].reduce((sum, each) => sum + each.size, text.value.trim().length);
    if (size > MAX_FILE_BYTES) return "This is too large. Keep the script, the end of the traceback and the versions.";
    if (size > MAX_PREVIEW_BYTES) return "This is too long to preview. It is read when you send it.";
    return size ? null : invitation;
  });
  window.addEventListener("pageshow", update);
  // An example would replace what was typed.
  text.addEventListener("input", () => document.getElementById("examples")?.toggleAttribute("hidden", Boolean(text.value.trim())));
}

const form = document.querySelector("[data-paste]");
if (form) {
  takeFiles(form);
  if (form.dataset.preview) showRecognised(form);
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
}
