"""Attributes of Python's objects that compiled code sets, such as `self.time += dt`.

Each becomes a variable, which starts as the attribute was. A serial loop gives it back at its end.
"""

import inspect
from types import FunctionType, MemberDescriptorType, ModuleType

from .context import Context, is_library, is_missing
from .inputs import Missing, read_attribute
from .joins import Join
from .values import Host, Value, describe

VALUE = "value"


def _of_class(owner: object, name: str) -> object:
    return inspect.getattr_static(type(owner), name, Missing)


def _read_getter(owner: object, name: str) -> object:
    return getattr(_of_class(owner, name), "fget", Missing)


def _is_plain_to_set(owner: object, name: str) -> bool:
    """Whether setting it only stores a value, which only this object then has."""
    member = _of_class(owner, name)
    is_described = hasattr(type(member), "__set__") and not isinstance(member, MemberDescriptorType)
    is_hooked = isinstance(_of_class(owner, "__setattr__"), FunctionType)
    return not (is_described or is_hooked or isinstance(owner, type | ModuleType))


class Attributes(Context):
    variables: dict[tuple[int, str], Join]  # by the owner's place, and the name

    def declare_attributes(self) -> None:
        """Call before any region opens. An earlier trace has found which are set."""
        self.variables = {}
        for kind, *key in list(self.types.facts):
            if kind == "attribute":
                place, name = key
                before = {VALUE: self.take(self.inputs.follow(read_attribute, place, name))}
                join = Join(self.numbers, self.types, (kind, place, name), [VALUE], before, before)
                self.variables[place, name] = join

    def getter(self, owner: Host, name: str) -> Value | None:
        """The function of a property, which a serial loop must call each time."""
        value = owner.value
        if not self.is_exact or owner.place is None or isinstance(value, type | ModuleType):
            return None
        if is_library(type(value).__module__):
            return None
        if isinstance(_of_class(value, name), property):
            return self.read(owner, _read_getter, name)
        if inspect.getattr_static(value, name, Missing) is Missing and hasattr(
            type(value), "__getattr__"
        ):
            raise TypeError(f"compiled code cannot call the __getattr__ of {describe(owner)}")
        return None

    def attribute(self, owner: Host, name: str) -> Value:
        if owner.place is None:
            return super().attribute(owner, name)
        place = self.inputs.first_place(owner.place)
        join = self.variables.get((place, name))
        return join.read()[VALUE] if join else super().attribute(Host(owner.value, place), name)

    def set_attribute(self, owner: Value, name: str, value: Value) -> None:
        if (
            not isinstance(owner, Host)
            or owner.place is None
            or not _is_plain_to_set(owner.value, name)
        ):
            raise TypeError(f"compiled code cannot set .{name} of {describe(owner)}")
        place = self.inputs.first_place(owner.place)
        if not self.is_exact and place not in self.streams:
            raise TypeError("turns and items that run side by side cannot set an attribute")
        if is_missing(self.read(owner, read_attribute, name)):
            raise TypeError(f"compiled code cannot add .{name} to {describe(owner)}")
        self.side_effects += 1
        self.types.learn("attribute", place, name)
        if join := self.variables.get((place, name)):
            join.arrive({VALUE: value})
