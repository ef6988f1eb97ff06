; target: sve
; vector-length: 1664
; registers: 12
@p0_g0 = global [208 x i8] c"\9EEYE\AE9\06\A3\ADU4\F6\1AG\AD\CF\DA\EF\18%?V\F4\A9Y\1Eh\1F\B3\F45 I\CBQ-\C9\E7\97\8CA\DA\E9`\91\A1\95\B7\B9\BC\8E\18\F6\B17t\0F\8F\1D\E9\F5\0DI\8B\07\A5\90V\BEF\C4\AC_4\E5'\F8\17c\B1\A3$z\98\FD\EB7\E4J\D5h\FAk\8D\96G\00\15\BF\F6w.\E2\CBv$\1BJ\F9\89\AD\14\B4$B\C90\8B\9CZ\B0\C7\C3=D\84/{\8C_\9A\AB\09Y;(m\DB\A2\B0\D62\0B\C6\EA\8C\0D\06\1C\A3\05\A1\DA\CA\1A\06~A\8Ct}\1C\BB\9D\07\FEx55\A8\99\EE\E8\CA\C7\8Bx\C2\AC\D3\CAE\E2\F6(\E0\CEwl\93\0A\FD\E2P\B6*\9A1k\FC+\A4\AB\C7+\0D\B5\00", align 4

; run: @p0_f(9205357638345293824, &a+8, -4096, 0, -6148914691236517206, 985190089, 985190089, 15, -8821573413283571503, &b, -506381209866536712) == 3562824053988848944 with a = [x"6b35f967908ca65affffffffffffff7fffffffffffffffffffffffffff0700004fb7174962222db5"], b = [x"82c449cc95f3f97c9812e8e77f3f296c"]
; run: @p0_f(0, &a+16, 0, 9223372036854775807, -9223372036854775808, 0, 0, -1099511627776, -16384, &b, 512) == 973844516490 with a = [x"56e7a5ca25b0549528e806e0e99c6c5010b817a5c8b70ff5148efbc5918f101891fce64d06000000529a257d389647ec"], b = [x"329cc7ad88c6b4070dc3ee144f7c8f2f"]
; run: @p0_f(9223372036854775797, &a+16, -9223372036854775808, 14, 1125899906842623, 0, 1143914305618444288, 0, 9223372036854775807, &b+4, 1) == 1145040124455398012 with a = [x"c483ab7b8dabd2268103a4f7397a631ac7eb09fb6ef8420bae61ed17a5f359b300000000000000002646e1547dff67ad"], b = [x"bb8046ec5fce3f2de66d3ce4a27ec4edfb961514"]
define i64 @p0_f(i64 %0, ptr align 8 %1, i64 %2, i64 noundef %3, i64 %4, i64 %5, i64 %6, i64 noundef %7, i64 noundef %8, ptr noundef align 4 %9, i64 %10) {
  %12 = load <vscale x 4 x i32>, ptr @p0_g0, align 4
  %13 = ashr <vscale x 4 x i32> %12, splat (i32 29)
  %14 = sitofp <vscale x 4 x i32> %13 to <vscale x 4 x float>
  %15 = trunc i64 %8 to i32
  %16 = trunc i64 %7 to i32
  %17 = call <vscale x 4 x i32> @llvm.aarch64.sve.index.nxv4i32(i32 %15, i32 %16)
  %18 = ashr <vscale x 4 x i32> %17, splat (i32 6)
  %19 = sitofp <vscale x 4 x i32> %18 to <vscale x 4 x float>
  %20 = fmul <vscale x 4 x float> %19, splat (float 0x3FD5555560000000)
  %21 = fcmp olt <vscale x 4 x float> %14, %20
  %22 = trunc i64 %10 to i32
  %23 = call <vscale x 4 x i32> @llvm.aarch64.sve.index.nxv4i32(i32 %22, i32 313814769)
  %24 = call <vscale x 4 x i32> @llvm.aarch64.sve.not.nxv4i32(<vscale x 4 x i32> poison, <vscale x 4 x i1> %21, <vscale x 4 x i32> %23)
  %25 = select <vscale x 4 x i1> %21, <vscale x 4 x i32> %24, <vscale x 4 x i32> zeroinitializer
  %26 = ashr <vscale x 4 x i32> %12, splat (i32 6)
  %27 = sitofp <vscale x 4 x i32> %26 to <vscale x 4 x float>
  %28 = bitcast <vscale x 4 x float> %27 to <vscale x 4 x i32>
  %29 = xor <vscale x 4 x i32> %25, %28
  %30 = call <vscale x 4 x i1> @llvm.aarch64.sve.ptrue.nxv4i1(i32 31)
  %31 = call i64 @llvm.aarch64.sve.uaddv.nxv4i32(<vscale x 4 x i1> %30, <vscale x 4 x i32> %29)
  %32 = sub i64 %0, %2
  %33 = xor i64 %32, %3
  %34 = add i64 %33, %4
  %35 = xor i64 %34, %5
  %36 = add i64 %35, %6
  %37 = xor i64 %36, %7
  %38 = sub i64 %37, %10
  %39 = sub i64 %38, %31
  ret i64 %39
}

declare <vscale x 4 x i1> @llvm.aarch64.sve.ptrue.nxv4i1(i32)
declare <vscale x 4 x i32> @llvm.aarch64.sve.index.nxv4i32(i32, i32)
declare <vscale x 4 x i32> @llvm.aarch64.sve.not.nxv4i32(<vscale x 4 x i32>, <vscale x 4 x i1>, <vscale x 4 x i32>)
declare i64 @llvm.aarch64.sve.uaddv.nxv4i32(<vscale x 4 x i1>, <vscale x 4 x i32>)
