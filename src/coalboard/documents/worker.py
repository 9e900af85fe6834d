"""Runs a reader, and turns each way in which it can fail into a gap."""

import base64
import os
import sys
import warnings

from coalboard.documents.base import MAX_BYTES, DocumentReader, UnreadableError, check_limit
from coalboard.domain.documents import Document


def read_or_refuse(reader: DocumentReader, data: bytes) -> Document:
    """Returns the document, or one with no text whose gap says why it could not be read."""
    try:
        check_limit(len(data), MAX_BYTES, "bytes")
        if not data and not reader.is_plain_text:
            raise UnreadableError("the file is empty. Save it again.")
        return reader.read(data)
    except UnreadableError as error:
        return Document(gaps=[str(error)])
    except MemoryError:
        return Document(gaps=["reading it takes too much memory. Split it."])
    except Exception as error:  # Libraries raise errors of every kind for a broken file.
        cause = " ".join(f"{type(error).__name__}: {error}".split())[:160]
        return Document(gaps=[f"it is damaged, or in another format ({cause}). Save it again."])


def serve(reader: DocumentReader) -> None:
    """In the sandbox: reads base64 from standard input, and reports the document as JSON."""
    warnings.simplefilter("ignore")
    document = read_or_refuse(reader, base64.b64decode(sys.stdin.buffer.read()))
    with os.fdopen(3, "w", encoding="ascii") as report:
        report.write(document.to_json())
