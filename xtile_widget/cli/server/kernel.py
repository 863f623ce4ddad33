"""The program that each session's kernel runs: IPython's kernel, with no limit on its queue of messages to the page."""

from typing import Any

from ipykernel.kernelapp import IPKernelApp


class LosslessKernelApp(IPKernelApp):
    def init_iopub(self, context: Any) -> None:
        # By default the queue drops whatever exceeds 1,000 messages, and opening one panel sends nearly 700.
        context.sndhwm = 0
        super().init_iopub(context)


if __name__ == "__main__":
    LosslessKernelApp.launch_instance()
