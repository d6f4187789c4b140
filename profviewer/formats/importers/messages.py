"""Protobuf message classes from descriptions in code, so that no protoc is needed."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_Field = descriptor_pb2.FieldDescriptorProto


def message_class(root: str, messages: Mapping[str, Mapping[int, str]]) -> Any:
    """Return the class of the message `root`.

    Each field is given by its number, as "TYPE name" or "repeated TYPE name". Text should be
    declared as bytes, since producers do not always write valid UTF-8.
    """
    file = descriptor_pb2.FileDescriptorProto(name="format.proto", syntax="proto2")
    for message_name, fields in messages.items():
        message = file.message_type.add(name=message_name)
        for number, declaration in fields.items():
            *repeated, kind, name = declaration.split()
            label = _Field.LABEL_REPEATED if repeated else _Field.LABEL_OPTIONAL
            field = message.field.add(name=name, number=number, label=label)
            if kind in messages:
                field.type, field.type_name = _Field.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = _Field.Type.Value(f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(file.SerializeToString())
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(root))
