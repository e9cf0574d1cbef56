"""How things look, shared by the commands and the full-screen app."""
