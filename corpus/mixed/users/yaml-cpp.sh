#!/bin/sh
# OpenColorIO loads and writes a configuration, and catches yaml-cpp's exception for a broken one.
set -eu
ociocheck --iconfig ocio://default --oconfig first.ocio >&2
ociocheck --iconfig first.ocio --oconfig second.ocio >&2
cat second.ocio
echo 'roles: {a: [' >>first.ocio
ociocheck --iconfig first.ocio | grep yaml-cpp
