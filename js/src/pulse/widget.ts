import type { InitializeProps } from "@anywidget/types";
import { clamp } from "../dom";

interface State {
  is_wanted: boolean;
  beat: number;
}

const [SHORTEST_PAUSE, LONGEST_PAUSE] = [15, 200];

/** Asks the kernel for news: often at first, so that quick work feels quick. A trait, so asks never pile up. */
function initialize({ model }: InitializeProps<State>): () => void {
  let timer: number | undefined;

  function askLater(since: number): void {
    clearTimeout(timer);
    if (!model.get("is_wanted")) return;
    timer = setTimeout(
      () => {
        model.set("beat", Math.random());
        model.save_changes();
        askLater(since);
      },
      clamp((performance.now() - since) / 5, SHORTEST_PAUSE, LONGEST_PAUSE),
    );
  }

  model.on("change:is_wanted", () => askLater(performance.now()));
  askLater(performance.now());
  return () => clearTimeout(timer);
}

export default { initialize };
