"""Two ways to change a file, neither of which loses it to a kill or a full disk."""

import os
from contextlib import suppress


def replace_file(
    path: str, data: bytes, temporary: str | None = None, mode: int | None = None
) -> None:
    """Puts a new file in its place. Readers see the old contents or the new, never a part."""
    temporary = temporary or f"{path}.{os.urandom(4).hex()}.partial"
    try:
        with open(temporary, "xb") as file:
            file.write(data)
        if mode is not None:
            os.chmod(temporary, mode)
        os.replace(temporary, path)
    except BaseException as error:
        with suppress(OSError):
            os.remove(temporary)
        if isinstance(error, OSError):
            raise OSError(error.errno, error.strerror, path) from None
        raise


def overwrite_file(path: str, old: bytes, new: bytes) -> None:
    """Writes into the file itself. A copy of the old contents lies beside it meanwhile."""
    backup = f"{path}.{os.urandom(4).hex()}.orig"
    replace_file(backup, old, mode=0o600)
    try:
        _write_over(path, new)
    except BaseException:
        _write_over(path, old)
        os.remove(backup)
        raise
    os.remove(backup)


def _write_over(path: str, data: bytes) -> None:
    with open(path, "r+b") as file:  # Truncating first would give up the room for the old text.
        file.write(data)
        file.truncate()
