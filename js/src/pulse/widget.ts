import type { InitializeProps } from "@anywidget/types";
import { clamp } from "../dom";

interface State {
  is_wanted: boolean;
  beat: number;
}

const [SHORTEST_PAUSE, LONGEST_PAUSE] = [15, 200];

/**
 * Polls the kernel for results, often at first so that short tasks finish promptly. The poll is a trait and not a
 * message, so that polls never queue up.
 */
function initialize({ model }: InitializeProps<State>): () => void {
  let timer: number | undefined;

  function schedulePoll(since: number): void {
    clearTimeout(timer);
    if (!model.get("is_wanted")) return;
    timer = setTimeout(
      () => {
        model.set("beat", Math.random());
        model.save_changes();
        schedulePoll(since);
      },
      clamp((performance.now() - since) / 5, SHORTEST_PAUSE, LONGEST_PAUSE),
    );
  }

  model.on("change:is_wanted", () => schedulePoll(performance.now()));
  schedulePoll(performance.now());
  return () => clearTimeout(timer);
}

export default { initialize };
