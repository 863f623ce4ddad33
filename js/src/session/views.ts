/**
 * Draws the notebook's widgets once all of them have arrived. Voila would start at once, and on a busy computer give
 * up after two seconds with "model not found".
 */
const VIEW = "application/vnd.jupyter.widget-view+json";

interface Renderer {
  constructor: { attach(renderer: Renderer, host: HTMLElement): void };
  addClass(name: string): void;
  renderModel(output: { data: Record<string, { model_id: string }> }): Promise<void>;
}

interface WidgetManager {
  restoredStatus: boolean;
  rendermime: { createRenderer(mimeType: string): Renderer };
}

declare global {
  interface Window {
    jupyterapp?: { widgetManager?: WidgetManager };
  }
}

export function drawViewsWhenReady(): void {
  const manager = window.jupyterapp?.widgetManager;
  if (!manager?.restoredStatus) {
    setTimeout(drawViewsWhenReady, 20);
    return;
  }
  for (const place of document.querySelectorAll<HTMLElement>(".xt-view")) {
    const renderer = manager.rendermime.createRenderer(VIEW);
    const host = place.parentElement as HTMLElement;
    renderer.addClass("jp-OutputArea-output");
    renderer.renderModel({ data: { [VIEW]: { model_id: place.dataset.model ?? "" } } });
    place.remove();
    renderer.constructor.attach(renderer, host);
  }
}
