"""What a run keeps alive for its kernels, in this process or in a child."""


class Holdings:
    __slots__ = ("_nested", "polls")

    def __init__(self) -> None:
        self.polls: dict[object, None] = {}  # The tests that cores are still to call.
        self._nested: dict[int, dict[int, object]] = {}

    def begin_nesting(self) -> dict[int, object]:
        """Where a kernel keeps the arrays of its own that it submits, until `end_nesting`."""
        held: dict[int, object] = {}
        self._nested[id(held)] = held
        return held

    def end_nesting(self, held: dict[int, object]) -> None:
        del self._nested[id(held)]

    def _kernels_arrays(self) -> list[object]:
        return [owner for held in self._nested.copy().values() for owner in held.copy().values()]
