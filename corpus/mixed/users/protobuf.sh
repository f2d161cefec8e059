#!/bin/sh
# Usage: protobuf.sh SOURCE-ROOT
# protoc and Python's module derive from the library's streams, error collectors, databases and messages.
set -eu
set -- --proto_path="$1/src" google/protobuf/unittest.proto
protoc "$@" --cpp_out=. --java_out=. --python_out=.
find google protobuf_unittest -type f | sort | xargs cksum
echo 'optional_int32: 1 repeated_nested_message { bb: 2 } oneof_string: "three"' |
  protoc "$@" --encode=protobuf_unittest.TestAllTypes >message
protoc "$@" --decode=protobuf_unittest.TestAllTypes <message
protoc "$@" --include_imports --descriptor_set_out=types

PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION=cpp /usr/bin/python3 - <<'END'
from pathlib import Path
from google.protobuf import descriptor_pb2, message_factory

files = descriptor_pb2.FileDescriptorSet.FromString(Path("types").read_bytes()).file
kind = message_factory.GetMessages(files)["protobuf_unittest.TestAllTypes"]
message = kind.FromString(Path("message").read_bytes())
message.repeated_nested_message.add(bb=4)
print(message, message.SerializeToString())
END
