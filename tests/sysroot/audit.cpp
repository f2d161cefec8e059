// The audit passes a whole process, with libc and libc++ counted in, and names all that it cannot prove.
//
// DEFINE: %{strictly} = --implicit-check-not=no-record --implicit-check-not=open-type
// RUN: %cxx -O2 -static %s -o %t && %t
// RUN: hauberk audit --require default,guards %t | FileCheck %s %{strictly}
// RUN: llvm-strip %t && hauberk audit --require default %t
//
// CHECK:      returns yes {{[0-9][0-9][0-9]+}} of
// CHECK-NEXT: by method: {{[0-9]+}} assembly
// CHECK-NEXT: the C library is a hardened musl, and is counted in
// CHECK:      resumes-frame: 1
// CHECK-NEXT:   __libunwind_Registers_{{.*}}_jumpto [assembly]
// CHECK:      pointers yes
// CHECK:      fortify not needed
//
// RUN: %cxx -O2 %s -o %t && %run %t
// RUN: rm -rf %t.root && mkdir -p %t.root/usr/lib && cp %t %t.root/program
// RUN: cp -a %sysroot/lib %t.root && cp -a %sysroot/usr/lib/*.so* %t.root/usr/lib
// RUN: hauberk audit --require default --libraries --root %t.root %t.root/program | FileCheck %s --check-prefix=SHARED %{strictly}
// SHARED-DAG: libc++.so.1: shared object
// SHARED-DAG: libunwind.so.1: shared object
// SHARED-DAG: __dls3 [no-return]: enters-program
// SHARED-DAG: resumes-buffer: 2
//
// Every routine in assembly is proved, whether a program links it or not.
// RUN: hauberk audit --checks returns %sysroot/usr/lib/lib{c,unwind}.a | not grep -E 'no-record|failed|undecided'
//
// The same program on the plain sysroot fails.
// RUN: hauberk-c++ --target=%target --sysroot=%plain_sysroot -O2 -static %s -o %t
// RUN: not hauberk audit --require default %t | FileCheck %s --check-prefix=PLAIN
// PLAIN: returns partial
// PLAIN: the C library is a stock musl

#include <cmath>
#include <functional>
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>

int main(int count, char **) {
  std::map<std::string, std::function<void()>> tasks;
  tasks["throw"] = [] { throw std::runtime_error("thrown"); };
  int status = 1;
  std::thread([&] {
    try {
      tasks.at("throw")();
    } catch (const std::exception &error) {
      std::cout << error.what() << ' ' << std::exp(1.0L * count) << '\n';
      status = 0;
    }
  }).join();
  return status;
}
