"""Immutable records that exist once per value, so that comparing and hashing them costs one pointer."""

from dataclasses import dataclass
from typing import Any, dataclass_transform
from weakref import WeakValueDictionary

_instances: WeakValueDictionary[tuple[Any, ...], Any] = WeakValueDictionary()


class _Interning(type):
    def __call__(cls, *values: Any, **named: Any) -> Any:
        if not named and (known := _instances.get((cls, values))) is not None:
            return known
        fresh = super().__call__(*values, **named)
        instance = _instances.setdefault((cls, fresh.field_values()), fresh)
        if not named:
            _instances[cls, values] = instance
        return instance


@dataclass_transform(frozen_default=True)
class Interned(metaclass=_Interning):
    """Subclasses list their fields as a dataclass does. Beware that Python takes `1`, `1.0` and `True` as one value."""

    def __init_subclass__(cls) -> None:
        dataclass(eq=False, repr=False)(cls)

    def field_values(self) -> tuple[Any, ...]:
        return tuple([getattr(self, name) for name in self.__match_args__])  # type: ignore[attr-defined]

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), self.field_values()

    def __repr__(self) -> str:
        return f"{type(self).__name__}{self.field_values()!r}"
