import type { InitializeProps } from "@anywidget/types";
import { bytes, element } from "../dom";

interface State {
  /** The ids of the files that the kernel has ready. */
  waiting: string[];
}

interface Chunk {
  request: string;
  name: string;
  is_last: boolean;
}

function saveAs(name: string, parts: BlobPart[]): void {
  const href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  element("a", "", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Listens once for the model, however many views it has, so that a file is saved once. */
function initialize({ model }: InitializeProps<State>): void {
  const asked = new Set<string>();
  // By request, since the answer to an earlier page's may still be on its way.
  const arriving = new Map<string, { id: string; parts: BlobPart[] }>();

  function askForNewFiles(): void {
    for (const id of model.get("waiting").filter((id) => !asked.has(id))) {
      const request = Math.random().toString(36);
      asked.add(id);
      arriving.set(request, { id, parts: [] });
      model.send({ kind: "wanted", id, request });
    }
  }

  model.on("msg:custom", ({ request, name, is_last }: Chunk, buffers: DataView[]) => {
    const file = arriving.get(request);
    if (!file) return;
    file.parts.push(...buffers.map((buffer) => bytes(buffer).slice()));
    if (!is_last) return;
    arriving.delete(request);
    saveAs(name, file.parts);
    model.send({ kind: "saved", id: file.id });
  });
  model.on("change:waiting", askForNewFiles);
  askForNewFiles();
}

export default { initialize };
