; vector-length: 256
; Each function gives back its argument, which the wrapper must carry in and out.

define { half, bfloat, float, double, x86_fp80, fp128 } @floats({ half, bfloat, float, double, x86_fp80, fp128 } %x) {
  ret { half, bfloat, float, double, x86_fp80, fp128 } %x
}

define { i65, i129, i256, i1024 } @integers({ i65, i129, i256, i1024 } %x) {
  ret { i65, i129, i256, i1024 } %x
}

define { <3 x i1>, <3 x half>, <2 x x86_fp80>, <2 x i128>, <2 x i200> } @lanes({ <3 x i1>, <3 x half>, <2 x x86_fp80>, <2 x i128>, <2 x i200> } %x) {
  ret { <3 x i1>, <3 x half>, <2 x x86_fp80>, <2 x i128>, <2 x i200> } %x
}

define { <3 x ptr>, <vscale x 2 x ptr> } @pointers({ <3 x ptr>, <vscale x 2 x ptr> } %x) {
  ret { <3 x ptr>, <vscale x 2 x ptr> } %x
}

define { <vscale x 4 x i1>, <vscale x 64 x i1>, <vscale x 3 x i7>, <vscale x 1 x fp128> } @scalable({ <vscale x 4 x i1>, <vscale x 64 x i1>, <vscale x 3 x i7>, <vscale x 1 x fp128> } %x) {
  ret { <vscale x 4 x i1>, <vscale x 64 x i1>, <vscale x 3 x i7>, <vscale x 1 x fp128> } %x
}
