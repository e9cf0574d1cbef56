"""The home screen."""

from nlpcli.tui.page import Page


class HomePage(Page):
    TAB = "home"
