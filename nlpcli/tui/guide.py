"""A caption above the screens, from something that leads the user through them."""

from typing import TYPE_CHECKING, cast

from nlpcli.tui.widgets.canvas import Canvas

if TYPE_CHECKING:
    from nlpcli.tui.app import Workbench


class Guide(Canvas):
    """It leaves when `lead` returns or the user takes over. `is_hurried` is set when they press `n`."""

    is_hurried = False

    @property
    def workbench(self) -> "Workbench":
        return cast("Workbench", self.app)

    async def lead(self) -> None:
        raise NotImplementedError

    def on_mount(self) -> None:
        async def lead_and_leave() -> None:
            await self.lead()
            self.workbench.call_later(self.workbench.action_leave_guide)

        self.run_worker(lead_and_leave())
