"""Numbers in sentences."""


def counted(count: int, one: str = "memory", several: str = "memories") -> str:
    return f"{count:,} {one if count == 1 else several}"
