"""A strict reader for the YAML that people type. Each error names the file, the line and the field.

Values stay text until the caller asks for a type, so `1e-3` is a number, `010` is ten and `no` is a word.
"""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from os import PathLike

import yaml

from ssl_bnp.errors import InputError
from ssl_bnp.files.text import parse_number, read_text

MAX_DEPTH = 16
MAX_ALIASES = 100


def folded(word: str) -> str:
    """`word` without the differences that people do not mean: letter case, and `-` or a space for `_`."""
    return word.strip().lower().replace("-", "_").replace(" ", "_")


def suggestion(word: str, known: Iterable[str]) -> str:
    """What to tell someone who typed `word` for one of `known`."""
    known = list(known)
    nearest = get_close_matches(folded(word)[:100], known, 1)
    return f"{f'did you mean {nearest[0]}? ' if nearest else ''}(known: {', '.join(known)})"


@dataclass(frozen=True)
class Field:
    """A value in a file. Each method returns it as one type, or raises `InputError`."""

    node: yaml.Node
    file: str
    name: str = ""  # such as talkers[0].position

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.node, yaml.MappingNode)

    @property
    def is_list(self) -> bool:
        return isinstance(self.node, yaml.SequenceNode)

    def error(self, reason: str) -> InputError:
        """An error about this field, for the caller to raise."""
        place = f"{self.file}, line {self.node.start_mark.line + 1}"
        return InputError(": ".join(filter(None, (place, self.name, reason))))

    def mapping(self, required: Collection[str] = (), optional: Collection[str] = ()) -> dict[str, "Field"]:
        """The fields by their keys, in lower case. One left empty counts as absent."""
        known = [*required, *optional]
        if not self.is_mapping:
            raise self.error(f"expected `key: value` lines, with keys from {', '.join(known)}")
        fields: dict[str, Field] = {}
        for key_node, node in self.node.value:
            label = Field(key_node, self.file, self.name)
            key = folded(label.text())
            if key not in known:
                raise label.error(f"unknown key {label.text()!r:.60}; {suggestion(key, known)}")
            if key in fields:
                raise label.error(f"{key} is given twice")
            fields[key] = Field(node, self.file, f"{self.name}.{key}".lstrip("."))
        fields = {key: field for key, field in fields.items() if not field.node.tag.endswith(":null")}
        for key in required:
            if key not in fields:
                raise self.error(f"{key} is missing")
        return fields

    def items(self, most: int = 1000) -> list["Field"]:
        """The entries of a list."""
        if not self.is_list:
            raise self.error("expected a list, such as [a, b]")
        if len(self.node.value) > most:
            raise self.error(f"{len(self.node.value)} entries are over the limit of {most}")
        return [Field(node, self.file, f"{self.name}[{n}]") for n, node in enumerate(self.node.value)]

    def text(self) -> str:
        """A single value, on one line."""
        if not isinstance(self.node, yaml.ScalarNode):
            raise self.error("expected a single value")
        return "".join(c if c.isprintable() else " " for c in self.node.value).strip()

    def choice(self, choices: Collection[str]) -> str:
        """One of `choices`, which are in lower case."""
        if folded(self.text()) not in choices:
            raise self.error(f"unknown value {self.text()!r:.60}; {suggestion(self.text(), choices)}")
        return folded(self.text())

    def number(self, low: float = -math.inf, high: float = math.inf) -> float:
        """A finite number from `low` to `high`."""
        value = parse_number(self.text())
        if not math.isfinite(value):
            shown = repr(self.text())[:60]
            raise self.error(f"expected a number with a decimal point and no unit, not {shown}")
        if not low <= value <= high:
            raise self.error(f"must be from {low:g} to {high:g}, not {value:g}")
        return value

    def integer(self, low: float = -math.inf, high: float = math.inf) -> int:
        """A whole number from `low` to `high`."""
        value = self.number(low, high)
        if not value.is_integer():
            raise self.error(f"expected a whole number, not {value:g}")
        return int(value)

    def numbers(self, count: int, low: float = -math.inf, high: float = math.inf) -> tuple[float, ...]:
        """A list of exactly `count` numbers."""
        if not self.is_list or len(self.node.value) != count:
            raise self.error(f"expected a list of {count} numbers in brackets, with decimal points")
        return tuple(item.number(low, high) for item in self.items())


def read_yaml(path: str | PathLike[str]) -> Field:
    """The top of a file."""
    return parse_yaml(read_text(path), str(path))


def parse_yaml(text: str, path: str) -> Field:
    """The top of `text`, which errors call `path`."""
    try:
        _check_limits(text, path)
        node = yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        reason = ", ".join(filter(None, (error.context, error.problem)))
        raise InputError(f"{path}, line {line}: not valid YAML: {reason}") from error
    except InputError:
        raise
    except (yaml.YAMLError, ValueError, OverflowError) as error:  # PyYAML lets these out for huge escapes
        raise InputError(f"{path} is not valid YAML: {str(error).splitlines()[0]}") from error
    if node is None:
        raise InputError(f"{path} is empty")
    return Field(node, path)


def _check_limits(text: str, path: str) -> None:
    """Walks the events, which needs no recursion, before anything is built from them."""
    depth = aliases = 0
    for event in yaml.parse(text, yaml.SafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if depth > MAX_DEPTH:
            raise InputError(f"{path} is nested deeper than the limit of {MAX_DEPTH} levels")
        if aliases > MAX_ALIASES:
            raise InputError(f"{path} has more than the limit of {MAX_ALIASES} aliases")
