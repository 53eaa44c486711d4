"""Send an agent to another process, and tell whether it has changed, wherever it was defined.

What a notebook or a script defines cannot be imported by a worker, so cloudpickle sends its code.
"""

import contextlib
import inspect
import io
import pkgutil
import uuid
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import msgspec

from caromlab.envs.errors import InputError

_METHODS = (FunctionType, property, classmethod, staticmethod)


def import_name(code: Any) -> str | None:
    """The `module:name` by which any process can import this function or class, if there is one."""
    with contextlib.suppress(AttributeError, ImportError, ValueError):
        name = f"{code.__module__}:{code.__qualname__}"
        if code.__module__ != "__main__" and pkgutil.resolve_name(name) is code:
            return name
    return None


def pack(value: Any) -> bytes:
    """The bytes from which `pickle.loads` makes the value again, in any process."""
    try:
        _Packer(file := io.BytesIO()).dump(value)
    except Exception as error:
        raise InputError(
            f"the agent cannot be sent to another process ({error}); give a class that makes "
            "such parts in its __init__"
        ) from error
    return file.getvalue()


def code_identity(value: Any) -> bytes:
    """Bytes that change with the code, the values that it names, and the modules that it names.

    If that cannot be told, they are never the same twice.
    """
    try:
        _Identifier(file := io.BytesIO()).dump(value)
    except Exception:
        return uuid.uuid4().bytes
    return file.getvalue()


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """Adds msgspec's types, of which cloudpickle would lose the fields."""

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, msgspec.Meta):
            return _meta, (dict(obj.__rich_repr__()),)
        if isinstance(obj, msgspec.StructMeta) and not import_name(obj):
            kind: Any = obj
            fields = [
                (each.name, each.type, each.default, each.default_factory)
                for each in msgspec.structs.fields(kind)
            ]
            methods = {key: each for key, each in vars(obj).items() if isinstance(each, _METHODS)}
            return _params_type, (obj.__name__, obj.__bases__, fields, methods)
        return super().reducer_override(obj)


class _Identifier(_Packer):
    """Leaves out what differs between two runs of one program. Its output is never loaded."""

    def reducer_override(self, obj: Any) -> Any:
        if obj is tuple:
            return NotImplemented
        if isinstance(obj, CodeType):
            return tuple, ([obj.co_code, obj.co_consts, obj.co_names, obj.co_exceptiontable],)
        if isinstance(obj, ModuleType):
            return tuple, ([obj.__name__, _module_text(obj)],)
        if isinstance(obj, type | FunctionType) and (name := import_name(obj)):
            # The code that is loaded counts too, as the file may have been edited since.
            parts = vars(obj).values() if isinstance(obj, type) else [obj]
            code = [part.__code__ for part in parts if isinstance(part, FunctionType)]
            return tuple, ([name, inspect.getmodule(obj), code],)
        reduced = super().reducer_override(obj)
        if type(obj) is type and reduced is not NotImplemented:  # It would get a random id.
            return tuple, ([obj.__name__, obj.__bases__],), reduced[2]
        return reduced


def _module_text(module: ModuleType) -> bytes:
    file = Path(getattr(module, "__file__", None) or "")
    return file.read_bytes() if file.suffix == ".py" and file.is_file() else b""


def _meta(limits: dict[str, Any]) -> msgspec.Meta:
    return msgspec.Meta(**limits)


def _params_type(name: str, bases: Any, fields: list[Any], methods: dict[str, Any]) -> type[Any]:
    made = [
        (key, hint, msgspec.field(default_factory=factory) if callable(factory) else default)
        for key, hint, default, factory in fields
    ]
    return msgspec.defstruct(
        name, made, bases=bases, namespace=methods, frozen=True, forbid_unknown_fields=True
    )
