; Code without `zero` is kept out of a function that has it, but not the other way round.
; RUN: %opt -passes=hauberk-keep-weaker-out,inline %s | FileCheck %s

define i32 @weak() "hauberk-protections"="2" {
  ret i32 1
}

define i32 @strong() "hauberk-protections"="18" {
  ret i32 2
}

; CHECK-LABEL: @strong_caller(
; CHECK-NEXT: call i32 @weak()
define i32 @strong_caller() "hauberk-protections"="18" {
  %n = call i32 @weak()
  ret i32 %n
}

; CHECK-LABEL: @weak_caller(
; CHECK-NEXT: ret i32 2
define i32 @weak_caller() "hauberk-protections"="2" {
  %n = call i32 @strong()
  ret i32 %n
}
