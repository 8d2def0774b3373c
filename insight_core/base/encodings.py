"""Which encoding a file that a person saved is in."""

import re

import chardet

_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_CHINESE = ["gb18030", "big5hkscs"]
_LOOKALIKES = ["cp949", "cp932", "euc_jis_2004"]  # Korean and Japanese bytes also decode as Chinese
# Damaged UTF-8 can decode as Chinese, and a few Chinese words can pass for Korean, but both score low.
_LEAST_CONFIDENCE = (
    dict.fromkeys(_UNICODE, 0.0)
    | dict.fromkeys(_CHINESE, 0.007)
    | dict.fromkeys(_LOOKALIKES, chardet.MINIMUM_THRESHOLD)
)
_LEAD = 2
# It says nothing of the encoding, and would drown a few Chinese words. Pairs keep UTF-16 in step, and
# the first byte stays because it may be the second half of a character.
_ASCII_RUN = re.compile(rb"(?<=[\t-~])(?:[\t-~]{2}){4,}")


def encoding_of(sample: bytes) -> str | None:
    """None if the bytes leave it in doubt. What fits no encoding is taken for damaged UTF-8."""
    ranking = chardet.detect_all(
        _ASCII_RUN.sub(b"  ", sample),
        ignore_threshold=True,
        compat_names=False,
        include_encodings=_LEAST_CONFIDENCE,
        no_match_encoding="utf-8",
    )
    fits = [
        (name, found["confidence"])
        for found in ranking
        if (name := found["encoding"]) and found["confidence"] >= _LEAST_CONFIDENCE[name]
    ]
    if not fits:
        return "utf-8"
    (best, confidence), *rivals = fits
    has_lead = all(confidence >= _LEAD * score for _, score in rivals)
    return best if has_lead and best not in _LOOKALIKES else None
