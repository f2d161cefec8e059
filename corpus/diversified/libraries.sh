# shellcheck shell=bash
seq 50000 >numbers
for digest in md5 sha1 sha256 sha512 sha3-256 blake2b512; do openssl dgst "-$digest" numbers; done
for cipher in aes-128-cbc aes-256-ctr chacha20 camellia-128-cbc; do
  openssl enc "-$cipher" -pbkdf2 -nosalt -k secret -in numbers | md5sum
done
for algorithm in RSA 'EC -pkeyopt group:P-256' ED25519; do
  # shellcheck disable=SC2086 # The algorithm comes with its options.
  openssl genpkey -quiet -algorithm $algorithm -out key
  openssl req -new -x509 -key key -subj /CN=test -out certificate
  openssl verify -check_ss_sig -CAfile certificate certificate
done
python3 - <<'END'
import concurrent.futures, hashlib, math, signal, subprocess, time, zlib
signal.signal(signal.SIGALRM, lambda *_: print("signal"))
signal.raise_signal(signal.SIGALRM)
data = open("numbers", "rb").read()
with concurrent.futures.ThreadPoolExecutor(4) as pool:
    print(list(pool.map(lambda level: hashlib.sha1(zlib.compress(data, level)).hexdigest(), range(10))))
print([f(0.7) for f in (math.sin, math.exp, math.log, math.erf, math.gamma, math.atanh)])
print(time.strftime("%c %U", time.gmtime(1e9)), subprocess.check_output(["printf", "%8.3f %x", "2.5", "255"]))
END
