"""Saving a model's states as an .npz file, however long the text."""

import json
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from nlpcli.core.arrays import Array
from nlpcli.core.errors import NlpcliError
from nlpcli.files.atomic import is_device, replacing

LONGEST_TOKEN = 64  # characters; numpy gives every string in an array the room of the longest


def save_arrays(path: Path, windows: Iterable[tuple[list[str], dict[str, Array]]]) -> int:
    """Write each window's tokens and arrays end to end, and give the number of tokens.

    An array's length comes first in the file but is known last, so the rows wait on disk.
    """
    folder = None if is_device(path) else path.resolve().parent
    with replacing(path) as file, ExitStack() as stack:
        waiting_tokens = stack.enter_context(tempfile.TemporaryFile("w+", dir=folder))
        waiting: dict[str, tuple[IO[bytes], Array]] = {}
        count, longest = 0, 1
        for tokens, arrays in windows:
            count, longest = count + len(tokens), max(longest, *map(len, tokens))
            print(json.dumps(tokens), file=waiting_tokens)
            for name, array in arrays.items():
                if name not in waiting:
                    waiting[name] = stack.enter_context(tempfile.TemporaryFile(dir=folder)), array
                waiting[name][0].write(array.tobytes())
        if not count:
            raise NlpcliError("the input holds no text for the model to read")

        with zipfile.ZipFile(file, "w") as archive:
            for name, (rows, first) in waiting.items():
                with _array_in(archive, name, first.dtype, (count, *first.shape[1:])) as member:
                    rows.seek(0)
                    shutil.copyfileobj(rows, member, 1 << 20)
            strings = np.dtype(f"U{min(longest, LONGEST_TOKEN)}")
            with _array_in(archive, "tokens", strings, (count,)) as member:
                waiting_tokens.seek(0)
                member.writelines(np.array(json.loads(line), strings).tobytes() for line in waiting_tokens)
    return count


@contextmanager
def _array_in(
    archive: zipfile.ZipFile, name: str, dtype: np.dtype[Any], shape: tuple[int, ...]
) -> Iterator[IO[bytes]]:
    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
        header = {"descr": dtype.str, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(member, header)
        yield member
