"""Semantic tokens, for what a grammar cannot tell: whether `%x` is a value, a label or a type."""

from array import array
from itertools import count, takewhile
from operator import eq
from typing import NamedTuple
from weakref import WeakKeyDictionary

from lsprotocol import types

from ptxbuild.core.base.edits import Span
from ptxbuild.core.editing.answers import Passage
from ptxbuild.lsp import convert
from ptxbuild.lsp.documents import Document, Snapshot
from ptxbuild.lsp.feature import document_feature
from ptxbuild.lsp.server import Server
from ptxbuild.lsp.transport import Json

_result_ids = map(str, count())


class _Run(NamedTuple):
    """A passage's tokens as LSP encodes them, less the first one's position."""

    first: int  # The offsets of the first and the last token in the passage.
    last: int
    data: "array[int]"


class _Answer(NamedTuple):
    result_id: str
    runs: dict[Passage, _Run]
    pieces: list["array[int]"]


_last_whole: WeakKeyDictionary[Document, _Answer] = WeakKeyDictionary()


@document_feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, convert.TOKEN_LEGEND)
async def all_tokens(server: Server, document: Document, _params: object) -> Json:
    answer = _last_whole[document] = await _answer(server, document, document.snapshot.text.whole)
    return Json({"resultId": answer.result_id, "data": _joined(answer.pieces)})


@document_feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL_DELTA, convert.TOKEN_LEGEND)
async def changed_tokens(
    server: Server, document: Document, params: types.SemanticTokensDeltaParams
) -> object:
    last = _last_whole.get(document)
    if last is None or last.result_id != params.previous_result_id:
        return await all_tokens.handler(server, params)
    answer = _last_whole[document] = await _answer(server, document, document.snapshot.text.whole)
    start = _common_start(last.pieces, answer.pieces)
    old, new = last.pieces[start:], answer.pieces[start:]
    kept = _common_start(old[::-1], new[::-1])
    edit = {
        "start": sum(map(len, last.pieces[:start])),
        "deleteCount": sum(map(len, old[: len(old) - kept])),
        "data": _joined(new[: len(new) - kept]),
    }
    return Json({"resultId": answer.result_id, "edits": [edit] if old or new else []})


@document_feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE, convert.TOKEN_LEGEND)
async def tokens_in_range(
    server: Server, document: Document, params: types.SemanticTokensRangeParams
) -> Json:
    answer = await _answer(server, document, document.snapshot.text.span(params.range))
    return Json({"data": _joined(answer.pieces)})


async def _answer(server: Server, document: Document, span: Span) -> _Answer:
    snapshot, last = document.snapshot, _last_whole.get(document)
    return await server.engine.in_thread(lambda: _encode(snapshot, span, last.runs if last else {}))


def _encode(snapshot: Snapshot, span: Span, known: dict[Passage, _Run]) -> _Answer:
    runs, pieces = {}, []
    previous = 0, 0
    for start, passage in snapshot.reading.passages(span):
        run = runs[passage] = known.get(passage) or _run(snapshot, start, passage)
        if run.data:
            step = _step(previous, snapshot.text.place(start + run.first))
            pieces.append(array("I", step) + run.data)
            previous = snapshot.text.place(start + run.last)
    return _Answer(next(_result_ids), runs, pieces)


def _run(snapshot: Snapshot, start: int, passage: Passage) -> _Run:
    text = snapshot.text
    data, offsets = array("I"), []
    previous = 0, 0
    for span, role, is_definition in snapshot.reading.colours(start, passage):
        word = text.source[span.start : span.end].partition("\n")[0]
        place = text.place(span.start)
        data.extend((*_step(previous, place), text.width(word)))
        data.extend(convert.token_numbers(role, is_definition))
        offsets.append(span.start - start)
        previous = place
    return _Run(offsets[0], offsets[-1], data[2:]) if offsets else _Run(0, 0, data)


def _step(previous: tuple[int, int], place: tuple[int, int]) -> tuple[int, int]:
    lines = place[0] - previous[0]
    return lines, place[1] if lines else place[1] - previous[1]


def _common_start(old: list["array[int]"], new: list["array[int]"]) -> int:
    """How many pieces the two start with alike."""
    return sum(takewhile(bool, map(eq, old, new)))


def _joined(pieces: list["array[int]"]) -> list[int]:
    return array("I", b"".join(pieces)).tolist()
