#!/bin/sh
# OpenColorIO loads and writes a configuration, and catches yaml-cpp's exception for a broken one.
set -eu
cat >first.ocio <<'END'
ocio_profile_version: 1
roles: {default: &linear linear, scene_linear: *linear}
displays:
  screen:
    - !<View> {name: plain, colorspace: gamma}
colorspaces:
  - !<ColorSpace> {name: linear}
  - !<ColorSpace>
    name: gamma
    description: |
      Two lines
      of text
    to_reference: !<ExponentTransform> {value: [2.2, 2.2, 2.2, 1]}
END
ociocheck --iconfig first.ocio --oconfig second.ocio >&2
cat second.ocio
echo 'roles: {a: [' >>first.ocio
ociocheck --iconfig first.ocio | grep yaml-cpp
