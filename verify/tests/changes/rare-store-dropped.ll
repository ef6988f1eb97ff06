; expect: refuted unchanged
; One argument in 2 to the 64 loses its store.

@g = internal global i64 0

define void @set(i64 noundef %k) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret void
rare:
  store i64 1, ptr @g
  ret void
}

define i64 @get() {
  %v = load i64, ptr @g
  ret i64 %v
}

; after

@g = internal global i64 0

define void @set(i64 noundef %k) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret void
rare:
  ret void
}

define i64 @get() {
  %v = load i64, ptr @g
  ret i64 %v
}
