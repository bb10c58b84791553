"""Scanning text of nested `head { ... }` blocks, which BIF, DSC, Hugin's NET and Netica's DNET all are.

Python sees only the braces. What lies between them, mostly long lists of numbers, is passed over by one regex match.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from jointdb.errors import InputError, TooLargeError
from jointdb.limits import MAX_BLOCK_DEPTH

PLAIN_STRING = r'"[^"\n]*+"'
ESCAPED_STRING = r'"(?:[^"\\]++|\\[\s\S])*+"'
SLASH_COMMENT = r"//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)"

# pyAgrum writes ranges bare, as in `[0;1.5[`. No attribute's name starts as a number does.
_INNER_SEMICOLON = r";(?=[-+.0-9]|inf[][)])"
_ATTRIBUTE = rf'([^\s=;"]++)\s*+=((?:[^;"]++|{ESCAPED_STRING}|{_INNER_SEMICOLON})*+)(?:;|\Z)'


@dataclass
class Block:
    """`head { ... }`. `text` is what the braces hold, less the `inner` blocks and their heads."""

    place: str
    head: str
    text: str = ""
    inner: list[Block] = field(default_factory=list)


def blank_out(text: str, comment: str, string: str) -> str:
    """The text without its comments, and with every line where it was."""

    def replacement(found: re.Match[str]) -> str:
        return found["string"] or " " + "\n" * found[0].count("\n")

    # An unclosed string takes the rest with it, for `scan` to refuse. Trying again at each later quote is quadratic.
    return re.sub(rf'(?P<string>{string}|"[\s\S]*)|{comment}', replacement, text)


def scan(text: str, source: str, string: str) -> list[Block]:
    """The outermost blocks of a text that has no comments. `string` is the pattern of a quoted string.

    >>> [outer] = scan('net A { size = 2; node "}" { x; } y; }', "a.net", PLAIN_STRING)
    >>> outer.head, outer.text.split(), [(block.head, block.text) for block in outer.inner]
    ('net A', ['size', '=', '2;', 'y;'], [('node "}"', ' x; ')])
    """
    phrase = rf'(?:[^{{}};"]++|{string})*+'
    stretch = re.compile(rf'(?P<statements>(?:{phrase};)*+)\s*+(?P<last>{phrase})(?P<stop>[{{}}"]|\Z)')
    file = Block(source, "")
    open_blocks: list[tuple[Block, list[str]]] = [(file, [])]
    line, counted = 1, 0
    for found in stretch.finditer(text):
        line += text.count("\n", counted, found.start("last"))
        counted = found.start("last")
        place = f"{source}, line {line}"
        block, pieces = open_blocks[-1]
        pieces.append(found["statements"])
        if block is file and (stray := found["statements"].replace(";", " ").strip()):
            raise InputError(f'{place}: found "{excerpt(stray)}" before it, outside any block; check the braces.')
        if found["stop"] == "{":
            if len(open_blocks) > MAX_BLOCK_DEPTH:
                raise TooLargeError(f"{place}: blocks are nested more than {MAX_BLOCK_DEPTH} deep, the limit.")
            block.inner.append(Block(place, found["last"].rstrip()))
            open_blocks.append((block.inner[-1], []))
        elif found["stop"] == '"':
            raise InputError(f"{place}: a quote is opened and never closed; close it, or get the whole file.")
        elif block is file:
            if stray := found["last"] + found["stop"]:
                raise InputError(f'{place}: found "{excerpt(stray)}" in place of a whole block; check the braces.')
        elif found["stop"] == "}":
            block.text = "".join(pieces) + text[found.end("statements") : found.end("last")]
            open_blocks.pop()
        else:
            raise InputError(
                f'{block.place}: the file ends inside "{excerpt(block.head)}"; it is cut short, or lacks a "}}".'
            )
    return file.inner


def by_keyword(found: Iterable[Block], *keywords: str) -> dict[str, list[Block]]:
    """Blocks by the word that their heads start with, in any case, and without it. Any other block is refused."""
    form = re.compile(rf"({'|'.join(keywords)})\b\s*(.*)", re.S | re.I | re.A)
    kinds: dict[str, list[Block]] = {keyword: [] for keyword in keywords}
    for block in found:
        head = form.fullmatch(block.head)
        if head is None:
            raise unreadable(block, f"{keywords[0]} Name {{ ... }}")
        kinds[head[1].lower()].append(replace(block, head=head[2].strip()))
    return kinds


def statements(text: str, form: str, example: str) -> Iterator[re.Match[str]]:
    """Each statement of a block's text. One that is not of the `form`, a pattern, is refused without its place."""
    for found in re.finditer(rf"(?=[^\s;])(?:{form}|(?P<other>.+))", text):
        if found["other"]:
            raise InputError(f'cannot read "{excerpt(found["other"])}"; write it like "{example}"')
        yield found


def attributes(block: Block, *wanted: str) -> dict[str, str]:
    """The values of those of a block's `name = value;` statements that are wanted."""
    values: dict[str, str] = {}
    try:
        for found in statements(block.text, _ATTRIBUTE, "name = value;"):
            if found[1] in values:
                raise InputError(f'"{found[1]}" is given twice; keep one')
            if found[1] in wanted:
                values[found[1]] = found[2].strip()
    except InputError as error:
        raise InputError(f"{block.place}: {error}.") from None
    return values


def unreadable(block: Block, example: str) -> InputError:
    """The error for a block that the format does not have."""
    return InputError(f'{block.place}: cannot read "{excerpt(block.head)}"; write it like "{example}".')


def excerpt(text: str) -> str:
    """The start of some text, on one line."""
    return " ".join(text[:60].split())


def unquoted(text: str) -> str:
    """The name that an ESCAPED_STRING holds, or a bare word as it is."""
    return re.sub(r'\\(["\\])', r"\1", text[1:-1]).strip() if text.startswith('"') else text


def quoted(text: str) -> str:
    """Text as an ESCAPED_STRING."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
