export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  attributes: Record<string, string> = {},
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  made.className = className;
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

export function clamp(value: number, least: number, most: number): number {
  return Math.min(Math.max(value, least), most);
}

export function bytes(view: DataView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

/** Copied, because a buffer from the kernel need not be aligned. */
export function floats(view: DataView | null): Float32Array {
  return view ? new Float32Array(bytes(view).slice().buffer) : new Float32Array();
}

/** A cleared context that draws in CSS pixels at the screen's own resolution. */
export function freshContext(canvas: HTMLCanvasElement, width: number, height: number): CanvasRenderingContext2D {
  const ratio = window.devicePixelRatio;
  const [across, down] = [Math.round(width * ratio), Math.round(height * ratio)];
  if (canvas.width !== across || canvas.height !== down) [canvas.width, canvas.height] = [across, down];
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  context.clearRect(0, 0, width, height);
  return context;
}

export interface Theme {
  ink: string;
  faint: string;
  font: string;
}

export function themeOf(host: HTMLElement): Theme {
  const style = getComputedStyle(host);
  return { ink: style.color, faint: style.outlineColor, font: style.fontFamily };
}

/** Redraw when the host is resized or the page changes theme. Returns the way to stop. */
export function onAppearance(host: HTMLElement, redraw: () => void): () => void {
  const resizes = new ResizeObserver(redraw);
  const themes = new MutationObserver(redraw);
  resizes.observe(host);
  themes.observe(document.body, { attributeFilter: ["data-jp-theme-name", "data-jp-theme-light"] });
  return () => {
    resizes.disconnect();
    themes.disconnect();
  };
}
