"""Versions, as models compare them with `torch.__version__`. Only the release's numbers count."""

import operator
from collections.abc import Callable


def _comparison(compare: Callable[[list[int], list[int]], bool]) -> Callable[..., bool]:
    def method(self: "Version", other: "Version") -> bool:
        length = max(len(self.release), len(other.release))
        return compare(*[[*each.release, *[0] * length][:length] for each in (self, other)])

    return method


class Version:
    def __init__(self, version: str) -> None:
        text = version.removeprefix("v")
        numbers = text.removesuffix(text.lstrip("0123456789.")).rstrip(".")
        self.release = tuple([int(part) for part in numbers.split(".")])
        self.major, self.minor, self.micro = (*self.release, 0, 0)[:3]
        self.base_version = numbers

    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)


parse = Version
