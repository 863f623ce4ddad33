import { element } from "../dom";

export interface Action {
  label: string;
  run: () => void;
}

const bar = element("div", "xt-notice", { role: "alert" });

export function showNotice(text: string, action?: Action): void {
  if (bar.isConnected && bar.firstChild?.textContent === text) return;
  bar.replaceChildren(text);
  if (action) {
    const button = element("button", "");
    button.textContent = action.label;
    button.addEventListener("click", action.run);
    bar.append(button);
  }
  // The body may not have arrived yet.
  document.documentElement.append(bar);
}

export function hideNotice(): void {
  bar.remove();
}
