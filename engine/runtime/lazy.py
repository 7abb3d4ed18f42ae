"""Stand-ins for `re` and `functools`, whose import would add a third to a hook's time."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re
    from functools import cache, cached_property
else:

    class _Re:
        """Imports the module when it is first used."""

        def __getattr__(self, name):
            return vars(self).setdefault(name, getattr(__import__("re"), name))

    re = _Re()

    class cache(dict):
        """For a function of one argument."""

        def __init__(self, function):
            self._function = function

        def __missing__(self, argument):
            return self.setdefault(argument, self._function(argument))

        __call__ = dict.__getitem__

    class cached_property:
        def __init__(self, function):
            self._function = function

        def __get__(self, instance, _=None):
            return vars(instance).setdefault(self._function.__name__, self._function(instance))


@cache  # `re` itself forgets all but the last 512
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


__all__ = ["cache", "cached_property", "compiled", "re"]
