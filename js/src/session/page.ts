/**
 * Runs first on the `xtile` server's page. The server can rebuild the page from the kernel's widgets at any time, so
 * a reload recovers from a lost connection. cli/server/sockets.py has the other side.
 */
import { type Action, hideNotice, showNotice } from "./notice";
import { drawViewsWhenReady } from "./views";

// The close codes of `EndReason` in cli/server/sessions.py.
const SERVER_STOPPED = 4000;
const KERNEL_DIED = 4001;
const MOST_SILENT_SECONDS = 30;
const SLOWEST_START_MILLISECONDS = 120_000;

const address = new URL(location.href);
const session = `/xtile/sessions/${address.searchParams.get("session")}`;
const watch = new WebSocket(`${location.origin.replace("http", "ws")}${session}/watch`);
const timeout = AbortSignal.timeout.bind(AbortSignal);
let state: "connected" | "lost" | "over" = "connected";

const startAgain: Action = {
  label: "Start again",
  run() {
    address.searchParams.delete("session");
    location.replace(address);
  },
};

function disablePage(text: string, action?: Action): void {
  document.getElementById("rendered_cells")?.setAttribute("inert", "");
  showNotice(text, action);
}

function end(text: string, action?: Action): void {
  state = "over";
  disablePage(text, action);
}

async function tryToReconnect(): Promise<void> {
  const answer = await fetch(session, { redirect: "manual", signal: timeout(10_000) }).catch(() => null);
  if (state !== "lost") return;
  if (!answer) {
    disablePage("xtile is not answering. If it is still running, this page will come back by itself.");
    setTimeout(tryToReconnect, 1000);
  } else if (!answer.ok) end("xtile has been restarted, and this page's work is closed. Use the page that it opened.");
  else if ((await answer.json()).is_alive) location.reload();
  else end("This page's work has been closed.", startAgain);
}

function loseConnection(): void {
  if (state !== "connected") return;
  state = "lost";
  disablePage("The connection was lost. Reconnecting…");
  setTimeout(tryToReconnect, 500);
}

function watchServer(): void {
  // Seconds are counted and not read from a clock, so that time in sleep mode does not count.
  let silentSeconds = 0;
  setInterval(() => {
    silentSeconds += 1;
    if (silentSeconds > MOST_SILENT_SECONDS) loseConnection();
  }, 1000);
  watch.addEventListener("message", () => {
    silentSeconds = 0;
  });
  watch.addEventListener("close", ({ code }) => {
    if (code === SERVER_STOPPED) end("xtile has been stopped. Start it again to go on.");
    else if (code === KERNEL_DIED)
      end("Python has stopped, perhaps for lack of memory. This work is lost.", startAgain);
    else loseConnection();
  });
}

/** Voila would reconnect by itself, to widgets that then wait for ever for the answers that they missed. */
function watchKernelSocket(): void {
  window.WebSocket = class extends WebSocket {
    constructor(url: string | URL, protocols?: string | string[]) {
      super(url, protocols);
      if (!this.url.includes("/api/kernels/")) return;
      for (const type of ["close", "error"]) {
        this.addEventListener(type, (event) => {
          event.stopImmediatePropagation();
          loseConnection();
        });
      }
    }
  };
}

/** anywidget abandons a widget that has not started in two seconds, which on a busy computer many have not. */
function allowSlowStarts(): void {
  AbortSignal.timeout = (milliseconds) => timeout(Math.max(milliseconds, SLOWEST_START_MILLISECONDS));
}

function announceLeaving(): void {
  // Voila would shut the kernel down, on a reload too.
  window.addEventListener("beforeunload", (event) => event.stopImmediatePropagation());
  window.addEventListener("pagehide", () => {
    if (watch.readyState === WebSocket.OPEN) watch.send("leaving");
  });
}

watchServer();
watchKernelSocket();
allowSlowStarts();
announceLeaving();
drawViewsWhenReady();
if (address.searchParams.has("ended")) {
  address.searchParams.delete("ended");
  history.replaceState(null, "", address);
  showNotice("This page's earlier work has been closed, so it has started afresh.", { label: "OK", run: hideNotice });
}
