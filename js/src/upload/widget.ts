import type { RenderProps } from "@anywidget/types";
import { element } from "../dom";

interface State {
  label: string;
  most_bytes: number;
  file_name: string;
  zone_id: string;
  arrived_id: string;
}

interface Receipt {
  id: string;
  received: number;
  is_whole: boolean;
  /** Chunks may have been lost: go on from `received`. */
  resume: boolean;
}

// Jupyter silently drops a message of more than 10 MiB.
const CHUNK = 1 << 20;
const CHUNKS_AHEAD = 4;
const STALL_MILLISECONDS = 5000;

/** The browser would navigate to a file that is dropped outside the drop zone. Make the zone blink instead. */
function catchStrayFile(event: DragEvent, zone: HTMLElement): void {
  const isFileInput = event.target instanceof HTMLInputElement && event.target.type === "file";
  if (isFileInput || !event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  if (event.type === "drop") zone.animate({ boxShadow: ["0 0 0 3px", "none"] }, { duration: 500, iterations: 3 });
}

function render({ model, el }: RenderProps<State>): () => void {
  const zone = element("label", "xt-drop");
  const input = element("input", "", { type: "file" });
  const [title, status] = [element("strong", ""), element("span", "xt-note", { role: "status" })];
  const progress = element("progress", "", { "aria-label": "Upload", hidden: "" });
  title.textContent = model.get("label");
  zone.append(input, title, status, progress);
  el.append(zone);

  let current: { id: string; file: File; sent: number } | null = null;
  // Reads finish in any order, but chunks must be sent in order.
  let sending = Promise.resolve();
  let stallTimer: number | undefined;
  // A reload forgets the file. The tab remembers a random id, to tell that an upload was under way.
  const storageKey = `xtile-upload-${model.get("zone_id")}`;

  function reset(message = model.get("file_name") || "Drop a file here, or browse"): void {
    current = null;
    clearInterval(stallTimer);
    sessionStorage.removeItem(storageKey);
    status.classList.remove("xt-failed");
    progress.hidden = true;
    status.textContent = message;
  }

  function fail(message: string): void {
    const id = sessionStorage.getItem(storageKey);
    if (id) model.send({ kind: "abandoned", id });
    reset(message);
    status.classList.add("xt-failed");
  }

  function watchForStall(id: string, file: File): void {
    status.textContent = file.name;
    clearInterval(stallTimer);
    stallTimer = setInterval(() => {
      status.textContent = `${file.name} is waiting for Python to answer.`;
      model.send({ kind: "stalled", id });
    }, STALL_MILLISECONDS);
  }

  function sendAhead(): void {
    for (let ahead = 0; ahead < CHUNKS_AHEAD; ahead++) sendNext();
  }

  function sendNext(): void {
    if (!current || current.sent >= Math.max(current.file.size, 1)) return;
    const { id, file, sent } = current;
    current.sent += CHUNK;
    sending = sending
      .then(async () => {
        const chunk = await file.slice(sent, sent + CHUNK).arrayBuffer();
        model.send({ kind: "chunk", id, name: file.name, size: file.size, offset: sent }, undefined, [chunk]);
      })
      .catch(() => fail(`${file.name} could not be read. Is it a folder, or open in another program?`));
  }

  function start(file: File | undefined): void {
    if (!file) return;
    if (file.size > model.get("most_bytes")) {
      fail(`${file.name} is over the limit of ${Math.round(model.get("most_bytes") / 1e6).toLocaleString("en")} MB.`);
      return;
    }
    reset();
    current = { id: Math.random().toString(36), file, sent: 0 };
    sessionStorage.setItem(storageKey, current.id);
    progress.value = 0;
    progress.hidden = false;
    watchForStall(current.id, file);
    sendAhead();
  }

  function takeReceipt({ id, received, is_whole, resume }: Receipt): void {
    if (id !== current?.id) return;
    const { file } = current;
    if (is_whole) {
      reset();
      return;
    }
    progress.value = received / Math.max(file.size, 1);
    watchForStall(id, file);
    if (resume) {
      current.sent = received;
      sendAhead();
    } else sendNext();
  }

  model.on("msg:custom", takeReceipt);
  model.on("change:file_name change:arrived_id", () => current ?? reset());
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
  const listening = new AbortController();
  for (const type of ["dragover", "drop"] as const) {
    window.addEventListener(type, (event) => catchStrayFile(event, zone), { signal: listening.signal });
  }
  const unfinished = sessionStorage.getItem(storageKey);
  if (unfinished && unfinished !== model.get("arrived_id")) fail("The upload was interrupted. Drop the file again.");
  else reset();
  return () => {
    clearInterval(stallTimer);
    listening.abort();
  };
}

export default { render };
