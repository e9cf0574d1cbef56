"""The product with W_h inside a compiled loop over time.

It is the one matrix product that numpy does not do for us. A step multiplies only a few rows, so BLAS
would spend half its time copying W_h, and threads would queue for the GIL between steps.
"""

from nlpcli.core.arrays import Floats
from nlpcli.core.kernels import inline
from nlpcli.core.kernels.primitives.tiles import TILE_COLUMNS, TILE_ROWS, multiply_row, multiply_tile
from nlpcli.nn.layer import Pass


def padded(width: int) -> int:
    """A width rounded up to whole panels."""
    return -(-width // TILE_COLUMNS) * TILE_COLUMNS


def panels_of(W: Floats, run: Pass) -> Floats:
    """W (K, N), cut into narrow panels that each lie together in memory: (panels, K, TILE_COLUMNS)."""
    K, N = W.shape
    panels = run.empty((padded(N) // TILE_COLUMNS, K, TILE_COLUMNS), W.dtype)
    whole, rest = divmod(N, TILE_COLUMNS)
    panels[:whole] = W[:, : N - rest].reshape(K, whole, TILE_COLUMNS).swapaxes(0, 1)
    if rest:
        panels[whole] = 0
        panels[whole, :, :rest] = W[:, -rest:]
    return panels


@inline
def multiply(A: Floats, panels: Floats, out: Floats, t: int) -> None:
    """`out = A @ W`, where rows count as flat, and those of `out` have room for whole panels."""
    in_tiles = len(A) - len(A) % TILE_ROWS
    for turn in range(len(panels)):
        # Alternate steps start from opposite ends, where the cache still holds the last panels used.
        panel = turn if t % 2 else len(panels) - 1 - turn
        for row in range(0, in_tiles, TILE_ROWS):
            multiply_tile(A[row:], panels[panel], out[row:], panel * TILE_COLUMNS)
        for row in range(in_tiles, len(A)):
            multiply_row(A[row:], panels[panel], out[row:], panel * TILE_COLUMNS)
