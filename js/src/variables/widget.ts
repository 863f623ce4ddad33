/*! This bundle includes Preact.

The MIT License (MIT)

Copyright (c) 2015-present Jason Miller

Permission is hereby granted, free of charge, to any person obtaining a copy
of this software and associated documentation files (the "Software"), to deal
in the Software without restriction, including without limitation the rights
to use, copy, modify, merge, publish, distribute, sublicense, and/or sell
copies of the Software, and to permit persons to whom the Software is
furnished to do so, subject to the following conditions:

The above copyright notice and this permission notice shall be included in all
copies or substantial portions of the Software.

THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR
IMPLIED, INCLUDING BUT NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY,
FITNESS FOR A PARTICULAR PURPOSE AND NONINFRINGEMENT. IN NO EVENT SHALL THE
AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER
LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM,
OUT OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN THE
SOFTWARE.
*/
import type { RenderProps } from "@anywidget/types";
import { render as draw, h } from "preact";
import { SheetView } from "./sheet";
import type { Edit, State } from "./state";

/** The kernel holds what has been stated, and answers each edit with the whole sheet. Preact changes what differs. */
function render({ model, el }: RenderProps<State>): () => void {
  const send = (edit: Edit) => model.send(edit);

  function show(): void {
    const sheet = model.get("sheet");
    draw(sheet && h(SheetView, { sheet, send }), el);
  }

  el.classList.add("xt-sheet");
  // A notebook would take these keys for its own commands.
  el.addEventListener("keydown", (event) => event.stopPropagation());
  model.on("change:sheet", show);
  show();
  return () => draw(null, el);
}

export default { render };
