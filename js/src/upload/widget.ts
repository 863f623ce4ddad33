import type { RenderProps } from "@anywidget/types";
import { element } from "../dom";

interface State {
  label: string;
  most_bytes: number;
  file_name: string;
}

// Jupyter drops a message of more than 10 MiB without a word.
const CHUNK = 1 << 20;
const CHUNKS_AHEAD = 4;

function render({ model, el }: RenderProps<State>): void {
  const zone = element("label", "xt-drop");
  const input = element("input", "", { type: "file" });
  const [title, status] = [element("strong", ""), element("span", "xt-note", { role: "status" })];
  const progress = element("progress", "", { "aria-label": "Upload", hidden: "" });
  title.textContent = model.get("label");
  zone.append(input, title, status, progress);
  el.append(zone);

  let current: { id: string; file: File; sent: number } | null = null;
  // Reads finish in any order, and chunks must leave in theirs.
  let sending = Promise.resolve();

  function rest(message = model.get("file_name") || "Drop a file here, or browse"): void {
    current = null;
    progress.hidden = true;
    status.textContent = message;
  }

  function sendNext(): void {
    if (!current || current.sent >= Math.max(current.file.size, 1)) return;
    const { id, file, sent } = current;
    current.sent += CHUNK;
    sending = sending
      .then(async () => {
        const chunk = await file.slice(sent, sent + CHUNK).arrayBuffer();
        model.send({ id, name: file.name, size: file.size, offset: sent }, undefined, [chunk]);
      })
      .catch(() => rest(`${file.name} could not be read. Is it a folder, or open in another program?`));
  }

  function start(file: File | undefined): void {
    if (!file) return;
    if (file.size > model.get("most_bytes")) {
      rest(`${file.name} is over the limit of ${Math.round(model.get("most_bytes") / 1e6).toLocaleString("en")} MB.`);
      return;
    }
    current = { id: Math.random().toString(36), file, sent: 0 };
    status.textContent = file.name;
    progress.value = 0;
    progress.hidden = false;
    for (let ahead = 0; ahead < CHUNKS_AHEAD; ahead++) sendNext();
  }

  model.on("msg:custom", ({ id, received }: { id: string; received: number }) => {
    if (id !== current?.id) return;
    progress.value = received / Math.max(current.file.size, 1);
    if (received >= current.file.size) rest(current.file.name);
    else sendNext();
  });
  model.on("change:file_name", () => current ?? rest());
  input.addEventListener("change", () => {
    start(input.files?.[0]);
    input.value = "";
  });
  for (const type of ["dragover", "dragleave", "drop"] as const) {
    zone.addEventListener(type, (event) => {
      event.preventDefault();
      event.stopPropagation();
      zone.classList.toggle("xt-over", type === "dragover");
      if (type === "drop") start(event.dataTransfer?.files[0]);
    });
  }
  rest();
}

export default { render };
