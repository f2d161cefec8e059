#!/bin/sh
# Usage: libpng.sh FOLDER
# Netpbm and GdkPixbuf, which reads progressively, convert each image. A file that is cut short or
# damaged makes libpng call their error handlers, which leave by longjmp.
set -eu
for image in "$1"/*.png; do
  pngtopnm -quiet "$image" | pnmtopng -quiet -interlace | cksum
  gdk-pixbuf-thumbnailer "$image" small.png
  cksum small.png
done
head -c 100 "$image" >short.png
sed s/IDAT/IDAU/ "$image" >damaged.png
for image in short.png damaged.png; do
  pngtopnm "$image" >image.pnm || echo "pngtopnm: $?"
  gdk-pixbuf-thumbnailer "$image" small.png || echo "gdk-pixbuf-thumbnailer: $?"
done
