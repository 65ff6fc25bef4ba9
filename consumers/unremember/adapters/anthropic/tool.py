"""The memory tool's six commands. A wrong one, or a refusal, goes back to the model as a tool error."""

from collections import Counter
from typing import Any, Unpack

from anthropic.lib.tools import ToolError
from anthropic.lib.tools._beta_functions import BetaAsyncBuiltinFunctionTool, BetaFunctionToolResultType
from anthropic.tools.memory import BetaAbstractMemoryTool
from anthropic.types import beta
from pydantic import TypeAdapter, ValidationError

from unremember.adapters.anthropic.files import ROOT, Files, checked_path, text_of
from unremember.adapters.values import Terms, Values, Whose
from unremember.client import AsyncMemory, Memory, UnrememberError
from unremember.client.threads import in_thread
from unremember.model.fields import describe_problems

_COMMAND: TypeAdapter[Any] = TypeAdapter(beta.BetaMemoryTool20250818Command)


class UnrememberMemoryTool(BetaAbstractMemoryTool):
    """Each file is a semantic memory of the subject's, so `recall` finds it too."""

    def __init__(
        self,
        memory: Memory | AsyncMemory,
        *,
        subject: str | None = None,
        shared: bool = False,
        cache_control: beta.BetaCacheControlEphemeralParam | None = None,
        **terms: Unpack[Terms],
    ) -> None:
        super().__init__(cache_control=cache_control)
        self._files = Files(Values(memory, "semantic", terms), Whose[str](subject, shared).of(""))

    def call(self, input: object) -> BetaFunctionToolResultType:
        try:
            command = _COMMAND.validate_python(input)  # The SDK passes on whatever the model has made up.
        except ValidationError as error:
            raise ToolError(f"Not a memory command: {describe_problems(error.errors())}") from None
        return self.execute(command)

    def execute(self, command: beta.BetaMemoryTool20250818Command) -> BetaFunctionToolResultType:
        try:
            return super().execute(command)
        except (UnrememberError, ValueError) as error:
            raise ToolError(str(error)) from None

    def view(self, command: beta.BetaMemoryTool20250818ViewCommand) -> str:
        path = checked_path(command.path)
        files = self._files.within(ROOT) if path == ROOT else self._files.at(path)
        if files and files[0].key == path:
            lines = text_of(files[0]).split("\n")
            first, last = command.view_range if command.view_range and len(command.view_range) == 2 else (1, -1)
            shown = _numbered(lines, first, len(lines) if last == -1 else last)
            return f"Here's the content of {path} with line numbers:\n{shown}"
        sizes = Counter({path: 0})
        for file in files:
            parts = (file.key or "")[len(path) + 1 :].split("/")
            for depth in range(min(len(parts), 2) + 1):
                if not any(part.startswith(".") for part in parts[:depth]):
                    name = "/".join([path, *parts[:depth]]) + "/" * (0 < depth < len(parts))
                    sizes[name] += len(text_of(file).encode())
        listing = "\n".join(f"{size}B\t{name}" for name, size in sorted(sizes.items()))
        return f"Here're the files and directories up to 2 levels deep in {path}, excluding hidden items:\n{listing}"

    def create(self, command: beta.BetaMemoryTool20250818CreateCommand) -> str:
        self._files.require_free(path := checked_path(command.path))
        self._files.create(path, command.file_text)
        return f"File created successfully at: {path}"

    def str_replace(self, command: beta.BetaMemoryTool20250818StrReplaceCommand) -> str:
        file = self._files.read(checked_path(command.path))
        text = text_of(file)
        if (count := text.count(command.old_str)) != 1:
            raise ValueError(
                f"No replacement was performed: old_str must appear exactly once, and appears {count} times."
            )
        edited, line = text.replace(command.old_str, command.new_str), text.count("\n", 0, text.find(command.old_str))
        self._files.edit(file, edited)
        return "The memory file has been edited. It now reads:\n" + _numbered(edited.split("\n"), line - 1, line + 3)

    def insert(self, command: beta.BetaMemoryTool20250818InsertCommand) -> str:
        file = self._files.read(checked_path(command.path))
        lines = text_of(file).removesuffix("\n").split("\n") if text_of(file) else []
        if not 0 <= command.insert_line <= len(lines):
            raise ValueError(f"Invalid `insert_line` parameter. It should be within the range [0, {len(lines)}].")
        lines.insert(command.insert_line, command.insert_text.rstrip("\n"))
        self._files.edit(file, "\n".join(lines) + "\n")
        return f"The file {file.key} has been edited."

    def delete(self, command: beta.BetaMemoryTool20250818DeleteCommand) -> str:
        if (path := checked_path(command.path)) == ROOT:
            raise ValueError(f"Cannot delete the {ROOT} directory itself.")
        self._files.delete(self._files.at(path))
        return f"Successfully deleted {path}"

    def rename(self, command: beta.BetaMemoryTool20250818RenameCommand) -> str:
        old, new = checked_path(command.old_path), checked_path(command.new_path)
        if new.startswith(f"{old}/"):
            raise ValueError("A folder cannot be moved into itself.")
        files = self._files.at(old)
        self._files.require_free(new)
        self._files.move(files, old, new)
        return f"Successfully renamed {old} to {new}"

    def clear_all_memory(self) -> str:
        """Only this tool's files, not the person's other memories."""
        self._files.delete(self._files.within(ROOT))
        return "All memory cleared"


class AsyncUnrememberMemoryTool(BetaAsyncBuiltinFunctionTool):
    """For `AsyncAnthropic`. It takes the arguments of UnrememberMemoryTool."""

    def __init__(self, memory: Memory | AsyncMemory, **options: Any) -> None:
        self.sync = UnrememberMemoryTool(memory, **options)

    def to_dict(self) -> beta.BetaMemoryTool20250818Param:
        return self.sync.to_dict()

    async def call(self, input: object) -> BetaFunctionToolResultType:
        return await in_thread(lambda: self.sync.call(input))


def _numbered(lines: list[str], first: int, last: int) -> str:
    first = max(first, 1)
    return "\n".join(f"{number:6}\t{line}" for number, line in enumerate(lines[first - 1 : max(last, 0)], first))
