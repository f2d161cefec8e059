; A check is a quick routine, and a slow one if that misses. The record counts it.
; RUN: %opt -passes=hauberk-pointers-lower %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

declare i1 @hauberk.tag.valid(i64, ptr, i64)

; CHECK: @__hauberk_with_pointers = external hidden global
; CHECK: @check({{.*}}) #[[COUNTED:[0-9]+]]
; CHECK: asm sideeffect "call __hauberk_check", {{.*}}(i64 %pointer, ptr %slot, i64 [[#mul(8193, 0x800000000000)]])
; CHECK: br i1
; CHECK: asm sideeffect "call __hauberk_check_slowly", {{.*}}(i64 %pointer, ptr %slot, i64 8193)
; CHECK: phi i1 [ true,
; CHECK: #[[COUNTED]] = { noredzone "hauberk-pointer-checks"="1"
define i1 @check(i64 %pointer, ptr %slot) "hauberk-protections"="4" {
  %ok = call i1 @hauberk.tag.valid(i64 %pointer, ptr %slot, i64 8193)
  ret i1 %ok
}
