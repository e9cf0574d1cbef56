"""The full-screen app."""

import os

# Textual waits for its next frame before it draws. At its usual 60, that is a third of a key's delay.
os.environ.setdefault("TEXTUAL_FPS", "240")
