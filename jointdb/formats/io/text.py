"""From a file to its bytes, and from bytes to text."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jointdb.errors import InputError, Notify, TooLargeError, option
from jointdb.limits import MAX_FILE_BYTES

_GZIP_MARK = b"\x1f\x8b"
_CHUNK = 2**20
_WESTERN = "cp1252"
# The first that fits is taken: other text is hardly ever valid UTF-8, but short UTF-8 often looks like Windows-1252.
# With Windows-1251, Shift-JIS or GBK on this list, small Western files are taken for those: "sää", "não", "São Paulo".
_RECOGNISED = ["utf_8", "utf_16", _WESTERN]
_UNICODE_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


@contextmanager
def opened(path: Path) -> Iterator[io.BufferedIOBase]:
    """A file's content, unpacked if it is gzipped."""
    try:
        with path.open("rb") as file:
            yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP_MARK) else file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: the gzip data is damaged ({error}); get a fresh copy.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from None


def read_bytes(path: Path, first: int | None = None) -> bytes:
    """A file's whole content, or only its `first` bytes."""
    with opened(path) as stream:
        data = bytearray()
        while (first is None or len(data) < first) and (chunk := stream.read(first or _CHUNK)):
            data += chunk
            check_bytes(str(path), len(data))
    return bytes(data)


def is_folder(path: Path) -> bool:
    """Like `Path.is_dir`, but false for a name that the system rejects."""
    try:
        return path.is_dir()
    except OSError:
        return False


def check_bytes(source: str, size: int) -> None:
    """Refuse a file that unpacks to more than the limit."""
    if size > MAX_FILE_BYTES:
        raise TooLargeError(
            f"{source} holds more than {MAX_FILE_BYTES // 2**20} MB, the limit for one file of a model."
        )


def check_encoding(encoding: str) -> str:
    """Python's own name for an encoding that the user named.

    >>> check_encoding("Windows-1251"), check_encoding("UTF8")
    ('cp1251', 'utf_8')
    """
    try:
        "a".encode(encoding)
    except LookupError, ValueError, TypeError:
        raise InputError(
            f'{option("encoding")} names no encoding: found "{encoding}". '
            "Use one such as utf-8, windows-1251, shift-jis or gbk."
        ) from None
    return codecs.lookup(encoding).name.replace("-", "_")


def encoding_of(data: bytes, encoding: str | None = None) -> str:
    """The codec of a file that starts with `data`: its byte-order mark's, else the user's `encoding`, else a guess."""
    from charset_normalizer import from_bytes

    if encoding is not None and not data.startswith(_UNICODE_MARKS):
        return check_encoding(encoding)
    readings = from_bytes(data, cp_isolation=_RECOGNISED, threshold=1)
    fitting = [codec for reading in readings for codec in reading.could_be_from_charset]
    if not fitting:
        raise InputError(
            "the file is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8, or name its encoding, as in "
            f"{option('encoding', 'windows-1251')}."
        )
    return min(fitting, key=_RECOGNISED.index)


def to_text(data: bytes, source: str, encoding: str | None, notify: Notify) -> str:
    """A whole file as text, without a byte-order mark. `notify` hears of a guess that could garble names."""
    try:
        codec = encoding_of(data, encoding)
        text = data.decode(codec).removeprefix("\ufeff")
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    except UnicodeError:
        raise InputError(
            f"{source}: it is not text in {encoding}; correct {option('encoding')}, or save the file as UTF-8."
        ) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{source}, line {line}: found a NUL character; save the file as plain UTF-8 text.")
    if encoding is None and not text.isascii():
        tell_of_guess(source, codec, notify)
    return text


def tell_of_guess(source: str, codec: str, notify: Notify) -> None:
    """Only a guess of Windows-1252 can garble names."""
    if codec == _WESTERN:
        notify(f"{source}: read as Windows-1252. If its names look wrong, name its encoding with {option('encoding')}.")
