#!/bin/sh
# The openssl command makes keys and certificates, and serves a page to curl.
set -eu
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem \
  -subj /CN=corpus -addext subjectAltName=IP:127.0.0.1
openssl verify -CAfile cert.pem cert.pem
seq 10000 >page
openssl cms -sign -in page -signer cert.pem -inkey key.pem | openssl cms -encrypt -aes256 cert.pem >message
openssl cms -decrypt -in message -inkey key.pem | openssl cms -verify -CAfile cert.pem | cksum
openssl pkcs12 -export -in cert.pem -inkey key.pem -passout pass:word | openssl pkcs12 -passin pass:word -noout

openssl s_server -quiet -WWW -accept 127.0.0.1:4433 -cert cert.pem -key key.pem -naccept 2 >&2 &
for version in 1.2 1.3; do
  curl --silent --show-error --noproxy '*' --retry 5 --retry-connrefused --cacert cert.pem --tls-max $version \
    https://127.0.0.1:4433/page | cmp - page
done
wait $!
