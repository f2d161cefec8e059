; Allocations go to the runtime's stand-ins, unless the function is exempt.
; RUN: %opt -passes=hauberk-jitter-heap %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

declare ptr @malloc(i64)

; CHECK-LABEL: @moved(
; CHECK-NEXT: call ptr @__hauberk_jitter_malloc(i64 8)
define ptr @moved() "hauberk-protections"="8" {
  %block = call ptr @malloc(i64 8)
  ret ptr %block
}

; CHECK-LABEL: @exempt(
; CHECK-NEXT: call ptr @malloc(i64 8)
define ptr @exempt() "hauberk-protections"="8" "hauberk-exempt-attribute"="8" {
  %block = call ptr @malloc(i64 8)
  ret ptr %block
}
