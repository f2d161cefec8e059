; A buffer that may overflow gets a cookie. One that stays in bounds loses even its canary.
; RUN: %opt -passes=hauberk-mark,hauberk-cookies-levels -hauberk-protections=cookies %s -o %t.ll
; RUN: %opt -passes=hauberk-cookies-choose %t.ll | FileCheck %s --check-prefix=CHOICE
; RUN: %llc -stop-after=hauberk-cookies-checks %t.ll | FileCheck %s --check-prefix=CHECKS
; RUN: %llc -stop-after=hauberk-cookies-layout %t.ll | FileCheck %s --check-prefix=LAYOUT

target triple = "x86_64-unknown-linux-gnu"

; CHOICE: @overflows({{.*}}) #[[COOKIE:[0-9]+]]
; CHECKS-LABEL: @overflows(
; CHECKS: store volatile i64 {{.*}}, ptr %cookie
; CHECKS: store volatile i8 1
; CHECKS: load volatile i64, ptr %cookie
; CHECKS: call void @__hauberk_fail_cookie()
; LAYOUT: stackProtector: '%stack.0.cookie'
define void @overflows(i64 %index) sspstrong {
  %buffer = alloca [16 x i8]
  %element = getelementptr i8, ptr %buffer, i64 %index
  store volatile i8 1, ptr %element
  ret void
}

; CHOICE: @in_bounds() #[[NEITHER:[0-9]+]]
; CHECKS-LABEL: @in_bounds(
; CHECKS-NOT: call
; CHECKS: ret void
define void @in_bounds() sspstrong {
  %buffer = alloca [16 x i8]
  store volatile i8 1, ptr %buffer
  ret void
}

; CHOICE: #[[COOKIE]] = { "hauberk-cookie" "hauberk-protections"="32" }
; CHOICE: #[[NEITHER]] = { "hauberk-in-bounds" "hauberk-protections"="32" }
