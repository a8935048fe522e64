"""From a prompt or a label to the words that the network is told."""

import re

from azulejo.geometry.square import GROUPS

# Marks a picture of four diagonal tiles, laid in quarter turns. No prompt can give a word in angle brackets.
BLOCK = "<block>"
_SYNONYMS = {
    "floral": "flower flowers rosette rosettes tulip tulips rose roses leaf leaves",
    "scroll": "scrolls scrollwork spiral spirals",
    "geometric": "geometrical star stars",
    "grey": "gray",
    "blue": "cobalt navy",
    "turquoise": "teal",
    "purple": "violet",
    "yellow": "gold ochre",
}
_MEANINGS = {synonym: word for word, synonyms in _SYNONYMS.items() for synonym in synonyms.split()}


def words_in(text: str) -> list[str]:
    """In lower case, each under its usual name. A group's name is left out: the symmetry is never a matter of words."""
    found = (_MEANINGS.get(word, word) for word in re.findall(r"\w+", text.casefold()))
    return [word for word in dict.fromkeys(found) if word not in GROUPS]
