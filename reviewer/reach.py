"""How far a change's effects travel: its definitions, their users, and theirs."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

from indexer.files import is_test
from indexer.syntax.symbols import Definition
from indexer.syntax.uses import Use

HOPS = 3
_DECAY = 0.5
_TRACED = 20  # the definitions followed in looking for a test
_UNSURE = 0.5  # the weight of a use whose receiver is not known
_FRONTIER = 8  # the definitions followed at each further hop
_FURTHER_FILES = 10  # and the files read for each


@dataclass(frozen=True)
class Reached:
    use: Use
    origin: Definition  # the changed definition
    through: Definition  # what the use names
    hops: int
    weight: float


class Reach:
    def __init__(self, uses: Callable[..., list[Use]]) -> None:
        self._uses = uses

    def _uses_at(self, hops: int, definition: Definition) -> list[Use]:
        return self._uses(definition) if hops == 1 else self._uses(definition, _FURTHER_FILES)

    def spread(self, origins: dict[Definition, float]) -> list[Reached]:
        """Weight thins with each hop, and with how many share it: a helper that all call says little of any."""
        reached: list[Reached] = []
        seen = {definition.key for definition in origins}
        frontier = {definition: (weight, definition) for definition, weight in origins.items()}
        for hops in range(1, HOPS + 1):
            following: dict[Definition, tuple[float, Definition]] = {}
            for definition, (weight, origin) in frontier.items():
                uses = [use for use in self._uses_at(hops, definition) if not use.is_import]
                users = len({use.user or use.file for use in uses})
                for use in uses:
                    share = weight * (1 if use.sure else _UNSURE) / users**0.5
                    reached.append(Reached(use, origin, definition, hops, share))
                    user = use.user
                    if (
                        user
                        and user.key not in seen
                        and not user.is_test
                        and share * _DECAY > following.get(user, (0,))[0]
                    ):
                        following[user] = share * _DECAY, origin
            frontier = dict(sorted(following.items(), key=lambda item: -item[1][0])[:_FRONTIER])
            seen |= {definition.key for definition in frontier}
        return reached

    def is_tested(self, function: Definition) -> bool:
        """A step within one file is free, since private helpers stack deep."""
        steps = {function: 1}
        pending = [function]
        for definition in islice(pending, _TRACED):
            for use in self._uses_at(steps[definition], definition):
                user = use.user
                if is_test(use.file.path) or (user and user.serves_tests):
                    return True
                if (
                    user
                    and user not in steps
                    and (taken := steps[definition] + (user.file is not definition.file)) <= HOPS
                ):
                    steps[user] = taken
                    pending.append(user)
        return False
