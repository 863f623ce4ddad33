import type { InitializeProps } from "@anywidget/types";
import { bytes, element } from "../dom";

/** Listens once for the model, however many views it has, so that a file is saved once. */
function initialize({ model }: InitializeProps): void {
  let parts: BlobPart[] = [];
  model.on("msg:custom", ({ name, is_last }: { name: string; is_last: boolean }, buffers: DataView[]) => {
    parts.push(...buffers.map((buffer) => bytes(buffer).slice()));
    if (!is_last) return;
    const href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
    parts = [];
    element("a", "", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}

export default { initialize };
