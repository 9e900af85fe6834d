"""Word documents, as they read with all tracked changes accepted."""

from collections.abc import Iterator
from typing import Any

from coalboard.documents.base import DocumentBuilder, UnreadableError, open_package
from coalboard.domain.documents import Document, DocumentTable

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_UNSEEN = {f"{_W}del", f"{_W}moveFrom", f"{_W}pPr"}
_CHARACTERS = {f"{_W}tab": " ", f"{_W}br": " ", f"{_W}cr": " ", f"{_W}noBreakHyphen": "-"}
_NOTES = ("footnotes", "endnotes", "header", "footer")


class DocxReader:
    suffixes: tuple[str, ...] = (".docx",)
    is_plain_text = False

    def read(self, data: bytes) -> Document:
        import docx
        from docx.oxml.parser import parse_xml

        document, builder = docx.Document(open_package(data)), DocumentBuilder()
        paragraphs = 0
        for block in _children(document.element.body, "p", "tbl"):
            if block.tag == f"{_W}tbl":
                _add_table(block, builder)
            elif text := _text(block).strip():
                paragraphs += 1
                builder.add_text(text, f"paragraph {paragraphs}")
        if not paragraphs and not builder.tables and document.element.xpath(".//w:drawing"):
            raise UnreadableError("it holds only pictures, as a scan does. Run OCR on it.")
        for relation in document.part.rels.values():
            if (kind := relation.reltype.rpartition("/")[2]) in _NOTES:
                for paragraph in _children(parse_xml(relation.target_part.blob), "p"):
                    if text := _text(paragraph).strip():
                        builder.add_text(text, kind)
        return builder.build()


def _children(element: Any, *names: str) -> Iterator[Any]:
    """Yields the outermost descendants with these names, also those inside content controls."""
    for child in element:
        if child.tag in [_W + name for name in names]:
            yield child
        elif child.tag not in _UNSEEN:
            yield from _children(child, *names)


def _add_table(table: Any, builder: DocumentBuilder) -> None:
    rows = []
    kept = (row for row in _children(table, "tr") if row.find(f"{_W}trPr/{_W}del") is None)
    for number, row in enumerate(kept, 1):
        cells = [""] * min(row.grid_before, 63)
        for cell in _children(row, "tc"):
            # A merged cell counts once. A slash keeps two paragraphs from reading as one number.
            texts = filter(None, (_text(each).strip() for each in _children(cell, "p")))
            cells += [" / ".join(texts), *[""] * min(cell.grid_span - 1, 63)]
        rows.append(builder.add_row(cells, f"table {len(builder.tables) + 1}, row {number}"))
    builder.tables.append(DocumentTable(rows))


def _text(element: Any) -> str:
    """Returns the text with tracked insertions, fields and text boxes, which python-docx omits."""
    tag = str(element.tag)
    if tag in _UNSEEN or tag.endswith("}Fallback"):
        return ""
    if tag == f"{_W}t":
        return str(element.text or "")
    if tag.endswith("}oMath"):
        return "[formula]"
    text = _CHARACTERS.get(tag, "") + "".join(map(_text, element))
    if tag == f"{_W}r" and text.strip():
        if element.find(f"{_W}rPr/{_W}vertAlign[@{_W}val='superscript']") is not None:
            return text if text in ("st", "nd", "rd", "th") else f"^{text}"
        if element.xpath("w:rPr/w:strike[not(@w:val='0' or @w:val='false')]"):
            return f"~~{text}~~"
    return f" {text} " if tag == f"{_W}p" else text


READER = DocxReader()
