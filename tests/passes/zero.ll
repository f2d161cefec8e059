; Every object gets a fill. The analysis drops or shortens it, and the rest becomes code.
; RUN: %opt -passes=hauberk-zero-place -hauberk-protections=zero %s -o %t.placed
; RUN: %opt -passes=hauberk-zero-prove-source %t.placed -o %t.proved
; RUN: FileCheck %s --check-prefixes=CHECK,PLACED < %t.placed
; RUN: FileCheck %s --check-prefixes=CHECK,PROVED < %t.proved
; RUN: %opt -passes=hauberk-zero-lower %t.proved | FileCheck %s --check-prefixes=CHECK,LOWERED

target triple = "x86_64-unknown-linux-gnu"

declare i64 @write(i32, ptr, i64)

; CHECK-LABEL: @all_written(
; PLACED: @llvm.memset{{.*}}%buffer, i8 %{{[0-9]+}}, i64 16,
; PROVED-NOT: @llvm.memset
; LOWERED-NOT: @llvm.memset
define void @all_written() {
  %buffer = alloca [16 x i8]
  store i128 1, ptr %buffer
  call i64 @write(i32 1, ptr %buffer, i64 16)
  ret void
}

; CHECK-LABEL: @half_written(
; PLACED: @llvm.memset{{.*}}%buffer, i8 %{{[0-9]+}}, i64 16,
; PROVED: [[TAIL:%.*]] = getelementptr inbounds i8, ptr %buffer, i64 8
; PROVED: @llvm.memset{{.*}}[[TAIL]], i8 %{{[0-9]+}}, i64 8,
; LOWERED-NOT: @hauberk.zero.byte
; LOWERED: @llvm.memset{{.*}}, i8 0, i64 8,
define void @half_written() {
  %buffer = alloca [16 x i8]
  store i64 1, ptr %buffer
  call i64 @write(i32 1, ptr %buffer, i64 16)
  ret void
}
