"""The one parser for live, pasted and host replies."""

from coalboard.replies.allegations import alleged_defect
from coalboard.replies.parser import MAX_REPLY_CHARACTERS, parse_reply

__all__ = ["MAX_REPLY_CHARACTERS", "alleged_defect", "parse_reply"]
