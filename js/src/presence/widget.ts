import type { RenderProps } from "@anywidget/types";

function render({ model }: RenderProps): void {
  model.send({ shown: true });
}

export default { render };
