"""`mcp` and `extract`: the processes that serve agents."""

import time
from typing import Annotated, Any

import typer
from typer import Option

from unremember.cli.access import client, given
from unremember.cli.commands import DAILY, add
from unremember.cli.output import Json, console, errors, print_json
from unremember.model.vocabulary import Origin

PANEL = DAILY


def register(app: typer.Typer) -> None:
    add(app, PANEL, mcp, extract)


def mcp(
    subject: Annotated[str | None, Option(help="Whose memories. Without it, the shared ones.")] = None,
    purpose: Annotated[str | None, Option(help="What they are for.")] = None,
    agent: Annotated[str | None, Option(help="The agent's name, for policies and receipts.")] = None,
    origin: Annotated[Origin | None, Option(help="How far the model is trusted. By default, agent_inference.")] = None,
    read_only: Annotated[bool, Option("--read-only", help="Offer only recall.")] = False,
    http: Annotated[bool, Option("--http", help="Serve streamable HTTP; each request brings its own key.")] = False,
    host: Annotated[str, Option(help="With --http.")] = "127.0.0.1",
    port: Annotated[int, Option(min=1, max=65535, help="With --http.")] = 8765,
) -> None:
    """Serve the tools remember, recall, correct and forget to an MCP client, over stdio or HTTP."""
    from unremember.adapters import mcp, mcp_access
    from unremember.adapters.values import named
    from unremember.client.connection import gateway_url
    from unremember.model.home import home_folder
    from unremember.model.logs import start_logging
    from unremember.model.requests import Item

    terms: Any = given(purpose=purpose, agent=agent, origin=origin)
    Item.checked({"content": "checked", **named(subject), **terms})
    start_logging()
    if not http:
        memory = mcp_access.narrowed(client(), subject, "read" if read_only else "both", terms, home_folder() / "mcp")
        mcp.server(memory, subject=subject, **terms).run()
        return
    if read_only:
        raise ValueError("Over HTTP each key has its own rights. Hand out one made with `key create --access read`.")
    import uvicorn

    app = mcp_access.http_app(gateway_url(), subject, terms, host)
    errors.print(f"Serving MCP at http://{host}:{port}/mcp")
    uvicorn.run(app, host=host, port=port, log_config=None, access_log=False)


def extract(
    extractor: Annotated[
        str,
        Option(envvar="UNREMEMBER_EXTRACTOR", help="openai:MODEL, anthropic:MODEL or python:MODULE.FUNCTION."),
    ],
    subject: Annotated[str | None, Option(help="Only this person's turns. By default, everyone's.")] = None,
    once: Annotated[bool, Option("--once", help="Try each waiting turn once, then exit.")] = False,
    every: Annotated[float, Option(min=0.1, help="Seconds between looks for new turns.")] = 5,
    json: Json = False,
) -> None:
    """Extract memories from captured turns, until stopped."""
    from unremember.adapters.extractors import named_extractor
    from unremember.client.extraction import Extraction
    from unremember.model.errors import Unavailable
    from unremember.model.logs import describe, start_logging

    extraction = Extraction(client(), named_extractor(extractor))
    scope: dict[str, Any] = {"all_subjects": True} if subject is None else {"subject": subject}
    start_logging()
    while not once:
        try:
            extraction.sweep(**scope)
        except Unavailable as error:
            errors.print(str(error))
        time.sleep(every)
    turns = failed = 0
    for job in extraction.waiting(**scope, even_if_begun=True):
        try:
            turns += extraction.extract(*job)
        except Exception as error:
            failed += 1
            errors.print(f"A thread's turns stay for another attempt: {describe(error)}")
    print_json({"turns": turns, "failed_threads": failed}) if json else console.print(f"Extracted {turns:,} turns.")
    raise typer.Exit(1 if failed else 0)
