"""Numbers in sentences."""


def counted(count: int, one: str = "memory", several: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else several or ('memories' if one == 'memory' else f'{one}s')}"
