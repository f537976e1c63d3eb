"""Keys under which the spellings of one label are equal."""

import string

from datavet.db.sql import contains, translated

ASCII = string.ascii_letters + string.digits + string.punctuation + " "
FULL_WIDTH = "".join(chr(ord(character) + 0xFEE0) for character in ASCII[:-1]) + "\u3000"


def form_sql(text: str) -> str:
    """SQL for a key that ignores case, Unicode form, width and the length of a run of spaces."""
    key = rf"regexp_replace(nfc_normalize({translated(text, FULL_WIDTH, ASCII)}), '[\s\x{{a0}}]+', ' ', 'g')"
    return f"lower({key})"


def folded_sql(text: str, is_ascii: bool = False) -> str:
    """SQL for a key that also ignores accents, and spaces and punctuation between letters.

    The pattern for any letter is slow to compile, which text that `is_ascii` is spared.
    """
    letter = "[a-z]" if is_ascii else r"\pL"
    text = translated(text, FULL_WIDTH, ASCII)
    key = f"lower(nfc_normalize({text}))"
    key = f"if({contains(text, '[A-Za-z]')}, strip_accents({key}), {key})"
    for _ in range(2):
        key = rf"regexp_replace({key}, '({letter})[\s_./\x{{a0}}-]+({letter})', '\1\2', 'g')"
    return rf"regexp_replace(regexp_replace({key}, '[\s\x{{a0}}]+', ' ', 'g'), '({letter})\.$', '\1')"
