; A repeated pair of lanes becomes one lane of twice the width, so the poison of one spreads to the other.
; target: sve
; opt-flags: -passes=instcombine
; wrong-in: 16 19 22
; right-in: 14
; run: @f(1, 2, 3)
define <vscale x 8 x i16> @f(i16 %a, i16 %b, i16 %c) {
  %one = insertelement <8 x i16> poison, i16 %a, i64 0
  %two = insertelement <8 x i16> %one, i16 %b, i64 1
  %three = insertelement <8 x i16> %two, i16 %c, i64 6
  %whole = call <vscale x 8 x i16> @llvm.vector.insert.nxv8i16.v8i16(<vscale x 8 x i16> poison, <8 x i16> %three, i64 0)
  %r = call <vscale x 8 x i16> @llvm.aarch64.sve.dupq.lane.nxv8i16(<vscale x 8 x i16> %whole, i64 0)
  ret <vscale x 8 x i16> %r
}

declare <vscale x 8 x i16> @llvm.vector.insert.nxv8i16.v8i16(<vscale x 8 x i16>, <8 x i16>, i64)
declare <vscale x 8 x i16> @llvm.aarch64.sve.dupq.lane.nxv8i16(<vscale x 8 x i16>, i64)
