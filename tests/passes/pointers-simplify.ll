; A local whose address goes nowhere needs no tag. One that escapes keeps it.
; RUN: %opt -passes=hauberk-pointers-simplify,instsimplify,hauberk-pointers-simplify %s | FileCheck %s

declare void @hauberk.tag.sign(i64, ptr, i64)
declare i1 @hauberk.tag.valid(i64, ptr, i64)
declare void @elsewhere(ptr)

; CHECK-LABEL: @private(
; CHECK-NOT: @hauberk.tag.sign
; CHECK: ret i1 true
define i1 @private(i64 %pointer) {
  %slot = alloca i64
  call void @hauberk.tag.sign(i64 %pointer, ptr %slot, i64 8193)
  store i64 %pointer, ptr %slot
  %again = load i64, ptr %slot
  %ok = call i1 @hauberk.tag.valid(i64 %again, ptr %slot, i64 8193)
  ret i1 %ok
}

; CHECK-LABEL: @escapes(
; CHECK: call void @hauberk.tag.sign(
; CHECK: %ok = call i1 @hauberk.tag.valid(
define i1 @escapes(i64 %pointer) {
  %slot = alloca i64
  call void @hauberk.tag.sign(i64 %pointer, ptr %slot, i64 8193)
  store i64 %pointer, ptr %slot
  call void @elsewhere(ptr %slot)
  %again = load i64, ptr %slot
  %ok = call i1 @hauberk.tag.valid(i64 %again, ptr %slot, i64 8193)
  ret i1 %ok
}
