; On arm64 a return address needs no step until the prologue stores it, and all steps lie inside the frame.
; RUN: %llc %s | FileCheck %s
target triple = "aarch64-unknown-linux-gnu"
declare void @callee(ptr)

; CHECK-LABEL: leaf:
; CHECK-NOT: x30
; CHECK: ret
define void @leaf(ptr %p) #0 {
  store i32 1, ptr %p
  ret void
}

; CHECK-LABEL: stores_link:
; CHECK: str x30, [sp, #-16]!
; CHECK: mov [[H:x[0-9]+]], x30
; CHECK: ldr x30, [sp]
; CHECK-NEXT: cmp x30, [[H]]
; CHECK-NEXT: b.ne
; CHECK: bl __hauberk_fail_return
define void @stores_link(ptr %p) #0 {
  call void asm sideeffect "", "~{lr}"()
  store i32 1, ptr %p
  ret void
}

; The path with no frame has no step, and no epilogue loads the window.
; CHECK-LABEL: may_call:
; CHECK: cbz x0
; CHECK: stp x27, x28, [sp, #32]
; CHECK: cbnz x27
; CHECK: mov x28, x30
; CHECK: bl callee
; CHECK: cmp sp, x29
; CHECK: cmp x30, x28
; CHECK-NOT: ldp x27
; CHECK: ret
define i32 @may_call(ptr %p) #0 {
  %null = icmp eq ptr %p, null
  br i1 %null, label %end, label %call
call:
  call void @callee(ptr %p)
  br label %end
end:
  ret i32 0
}

; Only the tag in the window ties this frame to its place.
; CHECK-LABEL: variable:
; CHECK: bl __hauberk_spill
; CHECK: mov x28, x15
; CHECK: bl __hauberk_fill
; CHECK: mov sp, x29
define void @variable(i64 %size) #0 {
  %block = alloca i8, i64 %size
  call void @callee(ptr %block)
  ret void
}

attributes #0 = { nounwind "frame-pointer"="non-leaf" "hauberk-protections"="2" }
