export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  attributes: Record<string, string> = {},
): HTMLElementTagNameMap[Tag] {
  const created = document.createElement(tag);
  created.className = className;
  for (const [name, value] of Object.entries(attributes)) created.setAttribute(name, value);
  return created;
}

export function clamp(value: number, min: number, max: number): number {
  return Math.min(Math.max(value, min), max);
}

export function bytes(view: DataView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

/** Copy a buffer from the kernel into an array of floats. A view would fail, because it need not be aligned. */
export function floats(view: DataView | null): Float32Array {
  return view ? new Float32Array(bytes(view).slice().buffer) : new Float32Array();
}

/** Return a cleared context that draws in CSS pixels at the screen's own resolution. */
export function clearedContext(canvas: HTMLCanvasElement, width: number, height: number): CanvasRenderingContext2D {
  const ratio = window.devicePixelRatio;
  const [pixelWidth, pixelHeight] = [Math.round(width * ratio), Math.round(height * ratio)];
  if (canvas.width !== pixelWidth || canvas.height !== pixelHeight)
    [canvas.width, canvas.height] = [pixelWidth, pixelHeight];
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  context.clearRect(0, 0, width, height);
  return context;
}

export interface Theme {
  text: string;
  mutedText: string;
  font: string;
}

export function themeOf(host: HTMLElement): Theme {
  const style = getComputedStyle(host);
  return { text: style.color, mutedText: style.outlineColor, font: style.fontFamily };
}

/** Redraw when the host is resized or the page changes theme. Return a function that stops listening. */
export function onResizeOrTheme(host: HTMLElement, redraw: () => void): () => void {
  const resizes = new ResizeObserver(redraw);
  const themes = new MutationObserver(redraw);
  resizes.observe(host);
  themes.observe(document.body, { attributeFilter: ["data-jp-theme-name", "data-jp-theme-light"] });
  return () => {
    resizes.disconnect();
    themes.disconnect();
  };
}
