"""Words before a number that say it is about a thing, and not a person."""

import re

_THING = re.compile(
    r"(?:(?<![a-z])(?:order|invoice|ticket|tracking|serial|part|sku|isbn|ean|imei|build|version|release|job|run|trace"
    r"|span|request|transaction|batch|ref|reference|case|issue|offset|seed|nonce|hash|checksum|size|bytes|count|total"
    r"|timestamp|ts|pid|id|ids|v|firmware|licen[sc]e|account|passport|zip|postcode)|[a-z]_ids?)"
    r"(?:[ _-]?(?:number|no|num|id|code|is|was)\b)*[\s\"'#:=.-]*$"
)


def labels_a_thing(before: str) -> bool:
    return _THING.search(before) is not None
