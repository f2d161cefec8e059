// The canary is checked before a throw, whose cleanup is then joined by one that
// has not checked yet. Both are sound, whether the call before the join returns or not.
// RUN: hauberk-c++ -O2 -shared -fPIC %s -o %t.so
// RUN: hauberk audit --require canary %t.so

struct Text {
  Text();
  ~Text();
  char Bytes[32];
};

struct Error {
  explicit Error(const Text &Reason);
};

void refuse(bool Wanted) {
  Text Reason;
  if (Wanted)
    throw Error(Reason);
}
